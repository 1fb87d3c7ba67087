// Run from the top of the checkout, so that it reaches the tests too. Only the source is checked with its types.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.recommended, {
  files: ["editors/**/*.{ts,tsx}"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  rules: {
    eqeqeq: "error",
    "no-restricted-syntax": [
      "error",
      { selector: "[name=/^(dangerouslySetInnerHTML|innerHTML)$/]", message: "Names from a trace must stay text." },
    ],
  },
});
