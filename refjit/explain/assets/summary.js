// What the whole page shares: the program's files, its units, and the list of its deopts.

const summary = data("summary");
const units = new Map(summary.units.map((unit) => [unit.number, unit]));
const fileNumbers = new Map(summary.sources.map(({ file }, number) => [file, number]));

/** Names a line of any file. Code that has no line has no key. */
const lineKey = ({ file, line }) => (line ? `${fileNumbers.get(file)}:${line}` : null);

function isRefuted(unit, { scope, pc }) {
  const { refutation } = summary;
  return refutation?.unit === unit && refutation.scope === scope && refutation.pc === pc;
}

const probeOf = ({ probe }) => probe && term("word", "--at", element("span.whole", `--at ${probe}`));

function placeOf({ file, line }) {
  if (!line) return "";
  return file === summary.file ? `line ${line}` : `line ${line} of ${summary.sources[fileNumbers.get(file)].name}`;
}
