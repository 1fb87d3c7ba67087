// The name of the action, and of the panel that it opens.
export const whyInvisible = "Why Is This Draw Invisible?";
