import { relative } from 'node:path'
import ts from 'typescript'

/**
 * What each entry exports, and then every declaration that those reach, without comments and in order of name.
 * `entries` maps an entry's name to its declaration file under `root`.
 */
export function apiListing(root: string, entries: Record<string, string>): string {
  const program = ts.createProgram(Object.values(entries), { module: ts.ModuleKind.NodeNext, noLib: true, types: [] })
  const checker = program.getTypeChecker()
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed })
  const targetOf = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
  const pathOf = (node) => relative(root, node.getSourceFile().fileName)
  const statementsOf = (symbol) =>
    (symbol.declarations ?? [])
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter((node) => node.parent && ts.isSourceFile(node.parent) && !pathOf(node).startsWith('..'))

  const exported = new Set<ts.Symbol>()
  const names = Object.entries(entries).map(([entry, file]) => {
    const lines = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))).map((symbol) => {
      const target = targetOf(symbol)
      exported.add(target)
      const isValue = target.flags & ts.SymbolFlags.Value && !symbol.declarations.some(ts.isTypeOnlyExportDeclaration)
      return `${symbol.name}${isValue ? '' : ' (type)'}${target.name === symbol.name ? '' : ` = ${target.name}`}`
    })
    return `# ${entry}\n\n${lines.sort().join('\n')}`
  })

  const reached = new Set(exported)
  const reach = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)
    if (symbol) reached.add(targetOf(symbol))
    ts.forEachChild(node, reach)
  }
  const texts = { exported: [], other: [] }
  for (const symbol of reached) {
    for (const node of statementsOf(symbol)) {
      reach(node)
      const text = printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
      // Moving a file changes no signature.
      const plain = text.replace(/^(export )?(declare )?/, '').replace(/import\(["']\..*?["']\)\./g, '')
      texts[exported.has(symbol) ? 'exported' : 'other'].push(`${symbol.name}\0${plain}`)
    }
  }
  const inOrder = (list) => list.sort().map((text) => text.split('\0')[1])
  const parts = [
    ...names,
    '# What is exported',
    ...inOrder(texts.exported),
    '# What that refers to',
    ...inOrder(texts.other),
  ]
  return `${parts.join('\n\n')}\n`
}
