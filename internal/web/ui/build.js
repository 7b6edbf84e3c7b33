// Bundles the page into ../assets or, given --check, fails if what is there is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: { page: "src/main.tsx" },
  entryNames: "[name]",
  outdir: "../assets",
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "none",
  metafile: true,
  write: false,
});
const styles = await build({
  entryPoints: { page: "src/style/page.css" },
  outdir: "../assets",
  bundle: true,
  minify: true,
  write: false,
});

const bundled = Object.keys(metafile.inputs).flatMap((input) => input.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []);
// dagre's own bundle has graphlib inside it.
const notices = [...new Set([...bundled, "@dagrejs/graphlib"])].sort().map((name) => {
  const { version } = JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8"));
  return `${name} ${version}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8").replaceAll("\r", "").trim()}\n`;
});

const files = [...outputFiles, ...styles.outputFiles, { path: "../assets/licences.txt", text: notices.join("\n\n") }];
for (const { path, text } of files) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date: run "npm run build" in internal/web/ui, and commit the result`);
    process.exitCode = 1;
  }
}
