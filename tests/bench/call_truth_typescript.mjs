// Prints the call sites of a TypeScript corpus with the targets that the compiler resolves, in the format of
// call_scoring.py. call_truth.py installs the compiler and the dependencies above the corpus, and runs this.
import { createRequire } from "node:module";
import path from "node:path";

if (process.argv.length !== 3) {
  console.error("usage: call_truth_typescript.mjs CORPUS_DIRECTORY");
  process.exit(2);
}
const root = path.resolve(process.argv[2]);
const configFile = path.join(root, "tsconfig.json");
const ts = createRequire(configFile)("typescript");
const config = ts.parseJsonConfigFileContent(
  ts.readConfigFile(configFile, ts.sys.readFile).config,
  ts.sys,
  root,
  {},
  configFile,
);
const program = ts.createProgram(config.fileNames, config.options);
const checker = program.getTypeChecker();
const corpus = new Set(config.fileNames);

const isInCorpus = (node) => corpus.has(node.getSourceFile().fileName);
const getFile = (node) => path.relative(root, node.getSourceFile().fileName);
const getLine = (node, position = node.getStart()) =>
  node.getSourceFile().getLineAndCharacterOfPosition(position).line + 1;
const isLiteralFunction = (node) =>
  ts.isArrowFunction(node) || ts.isFunctionExpression(node) || ts.isClassExpression(node);
const isLocal = (node) =>
  (ts.isParameter(node) && !ts.isParameterPropertyDeclaration(node, node.parent)) ||
  ((ts.isVariableDeclaration(node) || ts.isBindingElement(node)) && !!ts.findAncestor(node, ts.isFunctionLike));

function unwrapExpression(node) {
  while (
    ts.isParenthesizedExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isSatisfiesExpression(node)
  )
    node = node.expression;
  return node;
}

/** The function a value is made from: `() => {}` itself, or the one wrapped in `memo(() => {})`. */
function findFunction(value) {
  if (!value) return undefined;
  const node = unwrapExpression(value);
  if (isLiteralFunction(node)) return node;
  return ts.isCallExpression(node) ? findFunction(node.arguments[0]) : undefined;
}

/** [file, line of the doc comment or first decorator, line of the name] */
function getSpan(node) {
  const isFirstVariable = ts.isVariableDeclaration(node) && node.parent.declarations?.[0] === node;
  const statement = isFirstVariable && ts.isVariableStatement(node.parent.parent) ? node.parent.parent : node;
  const start = statement.jsDoc?.at(-1)?.getStart() ?? statement.getStart();
  return [getFile(node), getLine(node, start), getLine(node.name ?? node)];
}

/** The spans that stand for a declaration; none unless it declares something with a signature. */
function getDefinitionSpans(node) {
  if (ts.isClassLike(node)) return [node, ...node.members.filter(ts.isConstructorDeclaration)].map(getSpan);
  if (ts.isFunctionLike(node) && !ts.isAccessor(node)) return [getSpan(node)];
  const value = findFunction(ts.isExportAssignment(node) ? node.expression : node.initializer);
  return value && !ts.isParameter(node) && !ts.isBindingElement(node)
    ? [getSpan(node), ...getDefinitionSpans(value)]
    : [];
}

/** Whether an unresolved alias was imported from a package outside the corpus. */
function isImportedFromDependency(symbol) {
  const importDeclaration = symbol?.declarations
    ?.map((node) => ts.findAncestor(node, ts.isImportDeclaration))
    .find(Boolean);
  return (
    !!importDeclaration &&
    !importDeclaration.moduleSpecifier.text.startsWith(".") &&
    !checker.getSymbolAtLocation(importDeclaration.moduleSpecifier)?.declarations?.some(isInCorpus) &&
    !Object.keys(config.options.paths ?? {}).some((pattern) =>
      importDeclaration.moduleSpecifier.text.startsWith(`${pattern}/`),
    )
  );
}

function getSymbol(node) {
  const symbol = checker.getSymbolAtLocation(node);
  return symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** A call's {targets, neutral, aliases}, or undefined where the compiler could not resolve it. */
function resolveCall(call, name, kind) {
  const isSuper = name.kind === ts.SyntaxKind.SuperKeyword;
  const symbol = isSuper ? checker.getTypeAtLocation(name).symbol : getSymbol(name);
  if (symbol?.declarations?.some(ts.isIndexSignatureDeclaration)) return undefined;
  const declarations = (symbol?.declarations ?? []).filter(
    (node) => !ts.isInterfaceDeclaration(node) && !ts.isTypeAliasDeclaration(node) && !ts.isModuleDeclaration(node),
  );
  if (!declarations.length) {
    const external = symbol?.declarations?.length
      ? !symbol.declarations.some(isInCorpus)
      : isImportedFromDependency(checker.getSymbolAtLocation(name));
    return external ? { targets: [] } : undefined;
  }
  const internalDeclarations = declarations.filter(isInCorpus);
  if (internalDeclarations.every((node) => ts.isParameter(node) && isLocal(node))) return { targets: [] };

  const signature = checker.getResolvedSignature(call)?.declaration;
  const implementation =
    signature && isInCorpus(signature) && (signature.body || signature.name || ts.isConstructorDeclaration(signature))
      ? [getSpan(signature)]
      : [];
  const spans = internalDeclarations.flatMap(getDefinitionSpans);
  if (spans.length && internalDeclarations.length === declarations.length && !internalDeclarations.some(isLocal)) {
    const inherited = kind === "constructor" ? implementation : [];
    const aliases = internalDeclarations
      .map((node) => node.name?.text)
      .concat(kind === "constructor" ? "constructor" : []);
    return { targets: [...spans, ...inherited], aliases };
  }
  // A local closure, a callback field, an alias, or a union with a dependency's type: an edge to it is
  // neither required nor wrong.
  return {
    targets: [],
    neutral: [...spans, ...internalDeclarations.filter((node) => !isLocal(node)).map(getSpan), ...implementation],
  };
}

/** The name being called and the kind of call, if the node is a call of something named. */
function getCallee(node) {
  const isJsx = ts.isJsxOpeningLikeElement(node);
  if (!isJsx && !ts.isCallExpression(node) && !ts.isNewExpression(node)) return undefined;
  const callee = unwrapExpression(isJsx ? node.tagName : node.expression);
  if (callee.kind === ts.SyntaxKind.SuperKeyword) return [callee, "constructor"];
  const isMember = ts.isPropertyAccessExpression(callee);
  if (!isMember && (!ts.isIdentifier(callee) || (isJsx && /^[a-z]|-/.test(callee.text)))) return undefined;
  const name = isMember ? callee.name : callee;
  if (ts.isNewExpression(node)) return [name, "constructor"];
  const isMethod =
    isMember && !isJsx && !(getSymbol(name)?.flags & (ts.SymbolFlags.Function | ts.SymbolFlags.Variable));
  return [name, isMethod ? "method" : "function"];
}

const removeDuplicates = (items) =>
  [...new Set(items.map((item) => JSON.stringify(item)))].map((text) => JSON.parse(text));
const rows = new Map();

function visitNode(node) {
  ts.forEachChild(node, visitNode);
  const [nameNode, kind] = getCallee(node) ?? [];
  if (!nameNode) return;
  const resolved = resolveCall(node, nameNode, kind);
  if (!resolved) return;
  const name = nameNode.getText();
  const row = {
    file: getFile(node),
    first: getLine(node),
    line: getLine(nameNode),
    name,
    kind,
    targets: removeDuplicates(resolved.targets),
  };
  const aliases = removeDuplicates((resolved.aliases ?? []).filter((alias) => alias && alias !== name));
  if (aliases.length) row.aliases = aliases;
  if (resolved.neutral?.length) row.neutral = removeDuplicates(resolved.neutral);
  // An edge cannot distinguish two calls of one target on one line, so they are one site.
  const key = JSON.stringify([row.file, row.line, name, row.targets, row.neutral]);
  rows.set(key, { ...row, first: Math.min(row.first, rows.get(key)?.first ?? Infinity) });
}

for (const file of config.fileNames.toSorted()) visitNode(program.getSourceFile(file));
const sites = [...rows.values()];
process.stdout.write(sites.map((row) => `${JSON.stringify(row)}\n`).join(""));
