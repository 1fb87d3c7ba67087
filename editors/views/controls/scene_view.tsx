// The 3D view: shapes that the user can orbit and pick, by mouse or keyboard.
import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Empty, Tool } from "./controls";
import "./scene_view.css";
import { Select } from "./select";
import type { Pick, Point, Shape, Up } from "./shapes";
import { Stage } from "./stage";

interface Props {
  label: string;
  /** Keep the list, and the arrays in it, while they do not change. */
  shapes: readonly Shape[];
  /** When this changes the camera starts afresh. */
  version?: string;
  /** The shapes have y up. Otherwise they are in the program's own space, and the user says which way is up. */
  upright?: boolean;
  /** The direction from which the camera first looks. */
  from?: Point;
  /** Those of `shapes` that the F key and its button look at. */
  selection?: readonly Shape[];
  /** By a click, or by Enter for what is in the middle. Undefined for the background. */
  onPick?: (pick: Pick | undefined) => void;
  /** Lies over the bottom left corner. */
  children?: ComponentChildren;
}

const ups: Up[] = ["+Y", "−Y", "+Z", "−Z"];
/** A program has one convention, so all views share the choice. */
const chosenUp = signal<Up>("+Y");

const turn = Math.PI / 18;
const arrows: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export function SceneView(props: Props) {
  const { label, shapes, version, upright, from = [0.6, 0.45, 1], selection, onPick, children } = props;
  const up = upright ? "+Y" : chosenUp.value;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [stage, setStage] = useState<Stage | "none">();
  const [theme, setTheme] = useState(0);
  const pressed = useRef<[number, number]>([0, 0]);

  useLayoutEffect(() => {
    let made: Stage;
    try {
      made = new Stage(canvas.current as HTMLCanvasElement);
    } catch {
      return setStage("none");
    }
    setStage(made);
    return () => made.dispose();
  }, []);
  useEffect(() => {
    // VS Code changes its theme on the body's class, and a browser by the system's setting.
    const changed = () => setTheme((count) => count + 1);
    const observer = new MutationObserver(changed);
    const dark = matchMedia("(prefers-color-scheme: dark)");
    observer.observe(document.body, { attributes: true });
    dark.addEventListener("change", changed);
    return () => {
      observer.disconnect();
      dark.removeEventListener("change", changed);
    };
  }, []);
  const live = stage === "none" ? undefined : stage;
  const reset = () => live?.fit(undefined, from);
  const approach = () => selection?.length && live?.fit([...selection]);
  useLayoutEffect(() => live?.show(shapes, up), [live, shapes, up, theme]);
  useLayoutEffect(reset, [live, version, up, shapes.length > 0]);

  if (stage === "none")
    return (
      <div class="scene-view">
        <Empty icon="eye-closed">
          <p>
            The 3D view needs WebGL 2, which this window does not have. Turn on hardware acceleration in its settings.
          </p>
        </Empty>
      </div>
    );

  const onKeyDown = (event: KeyboardEvent) => {
    if (!live || !canvas.current || event.altKey || event.ctrlKey || event.metaKey) return;
    const arrow = arrows[event.key];
    if (arrow && event.shiftKey) live.pan(arrow[0] / 20, arrow[1] / 20);
    else if (arrow) live.orbit(arrow[0] * turn, arrow[1] * turn, 1);
    else if (event.key === "+" || event.key === "=") live.orbit(0, 0, 0.8);
    else if (event.key === "-") live.orbit(0, 0, 1.25);
    else if (event.key === "0" || event.key === "Home") reset();
    else if (event.key.toLowerCase() === "f") approach();
    else if (event.key === "Enter")
      onPick?.(live.pick(canvas.current.clientWidth / 2, canvas.current.clientHeight / 2));
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <div class="scene-view">
      <canvas
        ref={canvas}
        role="application"
        aria-label={label}
        aria-description="Arrow keys orbit, and pan with Shift. Plus and minus zoom. Enter picks what is in the middle."
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerDown={({ offsetX, offsetY }) => (pressed.current = [offsetX, offsetY])}
        onClick={({ offsetX, offsetY }) => {
          const [x, y] = pressed.current;
          if (Math.hypot(offsetX - x, offsetY - y) < 4) onPick?.(live?.pick(offsetX, offsetY));
        }}
      />
      <div class="scene-tools line">
        {!upright && (
          <Select
            label="Up axis"
            value={up}
            options={ups.map((axis) => [axis, `${axis} up`] as const)}
            onChange={(axis) => (chosenUp.value = axis)}
          />
        )}
        <Tool icon="target" label="Zoom to Selection (F)" disabled={!selection?.length} onClick={approach} />
        <Tool icon="screen-full" label="Reset Camera (0)" onClick={reset} />
      </div>
      {children && <div class="scene-caption">{children}</div>}
    </div>
  );
}
