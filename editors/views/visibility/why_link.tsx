// A link that selects a draw, and asks why it is invisible.
import { useSession } from "../client/session";
import { useTabs } from "../client/tabs";
import { Link } from "../controls/controls";
import { useChoices } from "../textures/choices";
import { whyInvisible } from "./title";

export function WhyInvisibleLink({ draw }: { draw: string }) {
  const session = useSession();
  const tabs = useTabs();
  const choices = useChoices("Attachment");
  if (!tabs.has("Attachments")) return null;
  const ask = () => {
    if (!choices.shows(whyInvisible)) choices.toggle(whyInvisible);
    session.goTo(draw);
    tabs.open("Attachments");
  };
  return <Link onClick={ask}>{whyInvisible}</Link>;
}
