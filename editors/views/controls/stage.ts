// Draws shapes with three.js, and moves the camera around them.
import {
  AmbientLight,
  Box3,
  BufferAttribute,
  BufferGeometry,
  ColorManagement,
  DirectionalLight,
  DoubleSide,
  Group,
  LinearSRGBColorSpace,
  LineBasicMaterial,
  LineSegments,
  Matrix4,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  PerspectiveCamera,
  Points,
  PointsMaterial,
  Raycaster,
  Scene,
  Sphere,
  Spherical,
  Vector2,
  Vector3,
  WebGLRenderer,
  type Material,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { cornersOf, type Pick, type Point, type Shape, type Up } from "./shapes";

// Colours are shown as they are given.
ColorManagement.enabled = false;

type Drawn = Mesh<BufferGeometry, Material> | LineSegments<BufferGeometry, Material> | Points<BufferGeometry, Material>;

const fieldOfView = 35;
const pickPixels = 6;
/** Half turns about x, which bring each axis up and mirror nothing. */
const tilts: Record<Up, number> = { "+Y": 0, "−Y": 1, "+Z": -0.5, "−Z": 0.5 };

/** A primitive that is not finite keeps its number, and shrinks to a vertex that is. */
function geometryOf({ kind, positions, indices, colors }: Shape): BufferGeometry {
  const count = Math.floor(positions.length / 3);
  const point = new Vector3();
  const isFinite = (vertex: number) => Number.isFinite(point.fromArray(positions, vertex * 3).manhattanLength());
  const corners = cornersOf[kind];
  const order = indices ? indices.slice() : Uint32Array.from({ length: count }, (_, vertex) => vertex);
  const stand = order.find(isFinite);
  const geometry = new BufferGeometry();
  const bounds = new Box3();
  for (let first = 0; first + corners <= order.length; first += corners) {
    const primitive = order.subarray(first, first + corners);
    if (!primitive.every(isFinite)) primitive.fill(stand ?? 0);
    else for (const vertex of primitive) bounds.expandByPoint(point.fromArray(positions, vertex * 3));
  }
  geometry.setIndex(new BufferAttribute(order, 1));
  geometry.setDrawRange(0, stand === undefined ? 0 : order.length - (order.length % corners));
  geometry.setAttribute("position", new BufferAttribute(positions, 3));
  if (colors) geometry.setAttribute("color", new BufferAttribute(colors, 3));
  geometry.boundingBox = bounds;
  geometry.boundingSphere = bounds.getBoundingSphere(new Sphere());
  return geometry;
}

function matrixOf({ transform }: Shape): Matrix4 {
  return transform ? new Matrix4().fromArray([...transform.slice(0, 12), 0, 0, 0, 1]).transpose() : new Matrix4();
}

export class Stage {
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly group = new Group();
  private readonly camera = new PerspectiveCamera(fieldOfView);
  private readonly controls: OrbitControls;
  private readonly resizes = new ResizeObserver(() => this.draw());
  private shapes: readonly Shape[] = [];
  private objects: Drawn[] = [];
  private geometries = new Map<Float32Array, { shape: Shape; geometry: BufferGeometry }[]>();
  private everything = new Sphere();
  private readonly tilt = new Matrix4();
  private frame = 0;

  /** Throws where there is no WebGL 2. */
  constructor(private readonly canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, alpha: true, antialias: true });
    this.renderer.outputColorSpace = LinearSRGBColorSpace;
    const light = new DirectionalLight(0xffffff, 0.62 * Math.PI);
    light.position.set(0.3, 0.5, 1);
    this.camera.add(light, light.target);
    this.scene.add(this.group, this.camera, new AmbientLight(0xffffff, 0.4 * Math.PI));
    this.camera.position.set(0, 0, 1);
    this.controls = new OrbitControls(this.camera, canvas);
    this.controls.zoomToCursor = true;
    this.controls.addEventListener("change", () => this.draw());
    canvas.addEventListener("webglcontextrestored", () => this.draw());
    this.resizes.observe(canvas);
  }

  dispose() {
    cancelAnimationFrame(this.frame);
    this.resizes.disconnect();
    this.controls.dispose();
    this.renderer.dispose();
    // A page may hold only a few contexts.
    this.renderer.forceContextLoss();
  }

  show(shapes: readonly Shape[], up: Up) {
    this.tilt.makeRotationX(tilts[up] * Math.PI);
    const [kept, old] = [this.geometries, [...this.group.children] as Drawn[]];
    this.geometries = new Map();
    this.group.clear();
    this.shapes = shapes;
    const colors = new Map<string, string>();
    const resolve = (color: string) => {
      if (!colors.has(color)) {
        this.canvas.style.color = color;
        colors.set(color, getComputedStyle(this.canvas).color.replace(/^rgba(.*),.*/, "rgb$1)"));
      }
      return colors.get(color);
    };
    this.objects = shapes.map((shape) => {
      const isSame = ({ shape: other }: { shape: Shape }) =>
        other.kind === shape.kind && other.indices === shape.indices && other.colors === shape.colors;
      const known = this.geometries.get(shape.positions) ?? [];
      const entry = known.find(isSame) ??
        kept.get(shape.positions)?.find(isSame) ?? { shape, geometry: geometryOf(shape) };
      if (!known.includes(entry)) this.geometries.set(shape.positions, [...known, entry]);
      return this.add(shape, entry.geometry, resolve);
    });
    for (const [positions, entries] of kept)
      for (const entry of entries) if (!this.geometries.get(positions)?.includes(entry)) entry.geometry.dispose();
    for (const object of old) object.material.dispose();
    this.everything = this.boundsOf(shapes);
    this.draw();
  }

  /** Looks at all but the guides that are not framed, or at those of the shapes; from a direction, or from where it is. */
  fit(shapes = this.shapes.filter((shape) => !shape.guide || shape.framed), from?: Point) {
    const { center, radius } = this.boundsOf(shapes);
    const { clientWidth, clientHeight } = this.canvas;
    const direction = from ? new Vector3(...from) : this.camera.position.clone().sub(this.controls.target);
    const half = Math.atan(Math.tan((fieldOfView * Math.PI) / 360) * Math.min(1, clientWidth / clientHeight || 1));
    const size = radius > 0 ? radius : this.everything.radius / 10 || 1;
    this.controls.target.copy(center);
    this.camera.position.copy(center).add(direction.setLength(Math.abs(size) / Math.sin(half)));
    this.controls.update();
  }

  /** In radians, and as a factor of the distance. */
  orbit(right: number, up: number, distance: number) {
    const { target } = this.controls;
    const place = new Spherical().setFromVector3(this.camera.position.clone().sub(target));
    place.set(place.radius * distance, place.phi - up, place.theta + right).makeSafe();
    this.camera.position.setFromSpherical(place).add(target);
    this.controls.update();
  }

  /** In parts of the distance. */
  pan(right: number, up: number) {
    const step = new Vector3(right, up, 0)
      .applyQuaternion(this.camera.quaternion)
      .multiplyScalar(this.controls.getDistance());
    this.camera.position.add(step);
    this.controls.target.add(step);
    this.controls.update();
  }

  /** At CSS pixels from the canvas's top left. */
  pick(x: number, y: number): Pick | undefined {
    const { clientWidth, clientHeight } = this.canvas;
    const caster = new Raycaster();
    this.camera.updateMatrixWorld();
    caster.setFromCamera(new Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight), this.camera);
    const pixel = (2 * Math.tan((fieldOfView * Math.PI) / 360) * this.controls.getDistance()) / clientHeight;
    caster.params.Line.threshold = caster.params.Points.threshold = pickPixels * pixel;
    this.group.updateMatrixWorld();
    const [hit] = caster.intersectObjects(
      this.objects.filter((_, index) => !this.shapes[index]?.guide),
      false,
    );
    if (!hit) return undefined;
    const object = hit.object as Drawn;
    const shape = this.objects.indexOf(object);
    const { kind, positions } = this.shapes[shape] as Shape;
    const order = object.geometry.index?.array as Uint32Array;
    // A hit names a triangle, a line's first index, or a point's vertex.
    const index = hit.index ?? 0;
    const primitive = kind === "triangles" ? (hit.faceIndex ?? 0) : kind === "lines" ? index / 2 : order.indexOf(index);
    const distanceTo = (vertex: number) =>
      new Vector3()
        .fromArray(positions, vertex * 3)
        .applyMatrix4(object.matrix)
        .distanceTo(hit.point);
    const corners = [...order.subarray(primitive * cornersOf[kind], (primitive + 1) * cornersOf[kind])];
    return { shape, primitive, vertex: corners.reduce((a, b) => (distanceTo(b) < distanceTo(a) ? b : a)) };
  }

  private add(shape: Shape, geometry: BufferGeometry, resolve: (color: string) => string | undefined): Drawn {
    const { kind, style = "solid", opacity = 1, onTop = false } = shape;
    const look = {
      color: shape.colors ? "white" : resolve(shape.color ?? "var(--vscode-descriptionForeground)"),
      vertexColors: !!shape.colors,
      opacity,
      transparent: opacity < 1 || onTop,
      depthWrite: opacity === 1,
      depthTest: !onTop,
    };
    // Faces stand a little behind their edges, and behind the translucent bounds that they touch.
    const faces = {
      ...look,
      side: DoubleSide,
      polygonOffset: opacity === 1,
      polygonOffsetFactor: 1,
      polygonOffsetUnits: 1,
    };
    const place = (object: Drawn) => {
      object.matrixAutoUpdate = false;
      object.matrix.multiplyMatrices(this.tilt, matrixOf(shape));
      object.renderOrder = onTop ? 1 : 0;
      this.group.add(object);
      return object;
    };
    if (kind === "points")
      return place(new Points(geometry, new PointsMaterial({ ...look, size: onTop ? 9 : 4, sizeAttenuation: false })));
    if (kind === "lines") return place(new LineSegments(geometry, new LineBasicMaterial(look)));
    if (style === "wireframe" || style === "unlit")
      return place(new Mesh(geometry, new MeshBasicMaterial({ ...faces, wireframe: style === "wireframe" })));
    if (style === "outlined")
      place(
        new Mesh(geometry, new MeshBasicMaterial({ color: "black", wireframe: true, transparent: true, opacity: 0.4 })),
      );

    return place(new Mesh(geometry, new MeshLambertMaterial({ ...faces, flatShading: true })));
  }

  private boundsOf(shapes: readonly Shape[]): Sphere {
    const wanted = new Set(shapes);
    const all = new Box3();
    for (const [index, { geometry, matrix }] of this.objects.entries()) {
      const box = wanted.has(this.shapes[index] as Shape)
        ? geometry.boundingBox?.clone().applyMatrix4(matrix)
        : undefined;
      if (box && Number.isFinite(box.min.lengthSq() + box.max.lengthSq())) all.union(box);
    }
    return all.isEmpty() ? new Sphere(new Vector3(), 0) : all.getBoundingSphere(new Sphere());
  }

  private draw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => {
      const { camera, renderer, everything } = this;
      const { clientWidth, clientHeight } = this.canvas;
      if (!clientWidth || !clientHeight) return;
      renderer.setDrawingBufferSize(clientWidth, clientHeight, devicePixelRatio);
      const distance = this.controls.getDistance();
      camera.aspect = clientWidth / clientHeight;
      camera.near = distance / 100;
      camera.far = 2 * Math.max(distance, camera.position.distanceTo(everything.center) + everything.radius);
      camera.updateProjectionMatrix();
      renderer.render(this.scene, camera);
    });
  }
}
