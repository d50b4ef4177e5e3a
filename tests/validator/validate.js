// Prints the validator's findings on one .glb, as JSON.
import { readFileSync } from "node:fs";
import { validateBytes } from "gltf-validator";

const { issues } = await validateBytes(new Uint8Array(readFileSync(process.argv[2])));
console.log(JSON.stringify(issues));
