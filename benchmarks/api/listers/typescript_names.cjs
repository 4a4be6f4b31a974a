// typescript_names.cjs PACKAGE: prints the table of a package installed in the current folder.
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const name = process.argv[2];
const home = path.resolve("node_modules", name);
const options = {
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  target: ts.ScriptTarget.ESNext,
  strict: true,
  types: ["node"],
};
// Generic types can unfold without end. What lies deeper is marked as unknown.
const DEEPEST = 5;
const MOST_NODES = 20000;

/** What might be imported, and whether the package offers it as an entry point. */
function candidates() {
  const manifest = JSON.parse(fs.readFileSync(path.join(home, "package.json")));
  const exports = manifest.exports ?? { ".": "./", "./*": "./*" };
  const leaves = (to) => (typeof to === "string" ? [to] : Object.values(to ?? {}).flatMap(leaves));
  const files = fs
    .readdirSync(home, { recursive: true })
    .flatMap((file) => [file, file.replace(/\.d\.ts$/, ".js"), file.replace(/(\.d)?\.\w+$/, "")])
    .map((file) => `./${file}`);
  const isMap = Object.keys(exports)[0].startsWith(".");
  return Object.entries(isMap ? exports : { ".": exports }).flatMap(([key, to]) =>
    leaves(to).flatMap((pattern) => {
      if (!key.includes("*")) return [{ key, isOffered: true, isNamed: true }];
      const [start, end = ""] = pattern.split("*");
      return files
        .filter((file) => file.startsWith(start) && file.endsWith(end))
        .map((file) => key.replace("*", file.slice(start.length, file.length - end.length)))
        .map((key) => ({ key, isOffered: pattern !== "./*" })); // Every file is not an API.
    }),
  );
}

const entries = candidates().flatMap(({ key, isOffered, isNamed }) => {
  const specifier = name + key.slice(1);
  const from = path.resolve("index.ts");
  const found = [ts.ModuleKind.ESNext, ts.ModuleKind.CommonJS]
    .map((mode) => ts.resolveModuleName(specifier, from, options, ts.sys, undefined, undefined, mode))
    .flatMap((each) => each.resolvedModule?.resolvedFileName ?? []);
  const file = found.find((each) => /\.[cm]?ts$/.test(each));
  return isNamed || found.length ? { specifier, isOffered, isNamed, file } : [];
});
const program = ts.createProgram(entries.flatMap((entry) => entry.file ?? []), options);
const checker = program.getTypeChecker();
const table = { "": {}, "?": { "*": {} } };
const keys = new Map();
const pending = [];

/** Filled breadth first, so that the limits cut off only what is far from an export. */
function node(subject, depth, fill) {
  if (!keys.has(subject)) {
    if (depth > DEEPEST || (depth && keys.size > MOST_NODES)) return "?";
    const key = String(keys.size);
    const edges = (table[key] = Object.create(null));
    keys.set(subject, key);
    (pending[depth] ??= []).push(() => fill(edges));
  }
  return keys.get(subject);
}

const declarations = (symbol) => symbol.declarations ?? [];
const isOwn = (symbol) =>
  declarations(symbol).some((each) => {
    const file = each.getSourceFile().fileName;
    return file.startsWith(`${home}/`) && !file.includes("/node_modules/", home.length);
  });
const isPrivate = (symbol) =>
  declarations(symbol).some((each) => ts.getCombinedModifierFlags(each) & ts.ModifierFlags.Private);
const isHidden = (symbol) =>
  /^[_#]/.test(symbol.name) ||
  symbol.getJsDocTags(checker).some((tag) => ["internal", "private"].includes(tag.name));
const target = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

function thing(symbol) {
  const [first] = declarations(target(symbol));
  return `${symbol.name} ${path.relative(home, first?.getSourceFile().fileName ?? home)}:${first?.pos}`;
}

function add(edges, key, more) {
  const edge = (edges[key] ??= {});
  for (const [field, value] of Object.entries(more)) {
    edge[field] = Array.isArray(value) ? [...(edge[field] ?? []), ...value] : edge[field] || value;
  }
}

function typeNode(type, depth) {
  if (type.flags & ts.TypeFlags.Any) return "?";
  return node(type, depth, (edges) => addMembers(edges, type, depth, new Set()));
}

function addMembers(edges, type, depth, seen) {
  if (seen.has(type)) return;
  seen.add(type);
  if (type.isUnion()) return type.types.forEach((each) => addMembers(edges, each, depth, seen));
  if (type.flags & ts.TypeFlags.Instantiable) {
    const bound = checker.getBaseConstraintOfType(type);
    const isBound = bound && bound !== type && !(bound.flags & ts.TypeFlags.Unknown);
    return isBound ? addMembers(edges, bound, depth, seen) : add(edges, "*", {});
  }
  if (type.flags & ts.TypeFlags.Any) return add(edges, "*", {});
  // This is what `Omit` makes of a type from an optional peer, which is not installed.
  const isMapped = type.objectFlags & ts.ObjectFlags.Mapped;
  if (isMapped && type.getStringIndexType()?.flags & ts.TypeFlags.Any) add(edges, "*", {});
  for (const member of checker.getPropertiesOfType(type)) {
    if (isPrivate(member) || member.name.startsWith("__@")) continue;
    const own = isOwn(member);
    const types = [own ? typeNode(checker.getTypeOfSymbol(member), depth + 1) : "?"];
    add(edges, member.name, own ? { thing: thing(member), public: !isHidden(member), types } : { types });
  }
  const constructors = type.getConstructSignatures();
  addParameters(edges, [...type.getCallSignatures(), ...constructors], depth);
  if (constructors.length) {
    const fill = (inner) => addParameters(inner, constructors, depth);
    add(edges, "constructor", { types: [node(constructors, depth, fill)] });
  }
}

function addParameters(edges, signatures, depth) {
  for (const signature of signatures) {
    signature.parameters.forEach((parameter, position) => {
      const types = [typeNode(checker.getTypeOfSymbol(parameter), depth + 1)];
      add(edges, `(${parameter.name})`, { types, positions: [`(${position})`] });
      add(edges, `(${position})`, { types });
    });
    add(edges, "()", { types: [typeNode(signature.getReturnType(), depth + 1)] });
  }
}

/** One name can be a namespace, a type and a value at once. */
function meanings(symbol) {
  const { Module, Type, Value } = ts.SymbolFlags;
  if (!declarations(symbol).length) return ["?"];
  const nodes = [];
  if (symbol.flags & Module) nodes.push(node(symbol, 0, (edges) => addExports(edges, symbol)));
  if (symbol.flags & Type) nodes.push(typeNode(checker.getDeclaredTypeOfSymbol(symbol), 0));
  if (symbol.flags & Value) nodes.push(typeNode(checker.getTypeOfSymbol(symbol), 0));
  return nodes;
}

function addExports(edges, module) {
  for (const each of checker.getExportsOfModule(module)) {
    if (each.flags & ts.SymbolFlags.Prototype || isPrivate(each)) continue;
    const isPublic = !isHidden(each) && (each.name === "default" || !isHidden(target(each)));
    const below = { [isPublic ? "members" : "types"]: meanings(target(each)) };
    add(edges, each.name, { thing: thing(each), public: isPublic, ...below });
    // A constant that constructs is a class, whose instances' members go by its name.
    const made = checker.getTypeOfSymbol(target(each)).getConstructSignatures();
    add(edges, each.name, { types: made.map((one) => typeNode(one.getReturnType(), 1)) });
  }
  const assigned = module.exports?.get("export=");
  if (!assigned) return;
  // `export =` is imported as the default. Its members go by the module's name as well.
  const all = meanings(target(assigned));
  const isNamespace = target(assigned).flags & ts.SymbolFlags.Module; // Its exports are above.
  add(edges, "default", { members: all.slice(isNamespace ? 1 : 0), types: all });
  const type = checker.getTypeOfSymbol(target(assigned));
  const properties = Object.create(null);
  const instances = type.getConstructSignatures().map((one) => one.getReturnType());
  for (const each of [type, ...instances]) addMembers(properties, each, 0, new Set());
  for (const [key, edge] of Object.entries(properties)) edges[key] ??= { ...edge, public: false };
}

for (const { specifier, isOffered, isNamed, file } of entries) {
  const module =
    (file && checker.getSymbolAtLocation(program.getSourceFile(file))) ??
    checker.getAmbientModules().find((each) => each.name === `"${specifier}"`);
  const nodes = [module ? node(module, 0, (edges) => addExports(edges, module)) : "?"];
  table[""][specifier] =
    isOffered && file ? { thing: isNamed ? specifier : file, public: true, members: nodes } : { types: nodes };
}
for (const level of pending) for (const fill of level ?? []) fill();
process.stdout.write(JSON.stringify(table));
