import type TS from 'typescript'
import { childrenOf, isErased, isFunction, walk } from './syntax.js'
import { ts } from './typescript.js'

export interface Binding {
  /** The declaration, parameter or import that the name belongs to. */
  declaration: TS.Node
  isTopLevel: boolean
  /** In source order. */
  references: TS.Identifier[]
  /** Where the name is declared again within its reach. */
  shadows: TS.Identifier[]
}

interface Scope {
  node: TS.Node
  parent: Scope | undefined
  depth: number
  names: Map<string, Binding>
}

type NameParent = TS.Node & { name?: TS.Node; propertyName?: TS.Node; label?: TS.Node }

function opensScope(node: TS.Node): boolean {
  if (ts.isBlock(node)) return !isFunction(node.parent)
  return (
    holdsVars(node) ||
    ts.isIterationStatement(node, false) ||
    ts.isCatchClause(node) ||
    ts.isCaseBlock(node) ||
    ts.isClassExpression(node)
  )
}

function holdsVars(node: TS.Node): boolean {
  return isFunction(node) || ts.isSourceFile(node) || ts.isModuleBlock(node) || ts.isClassStaticBlockDeclaration(node)
}

function declares(parent: TS.Node): boolean {
  return (
    ts.isVariableDeclaration(parent) ||
    ts.isParameter(parent) ||
    ts.isBindingElement(parent) ||
    ts.isFunctionDeclaration(parent) ||
    ts.isFunctionExpression(parent) ||
    ts.isClassLike(parent) ||
    ts.isEnumDeclaration(parent) ||
    ts.isModuleDeclaration(parent) ||
    ts.isImportClause(parent) ||
    ts.isImportSpecifier(parent) ||
    ts.isNamespaceImport(parent)
  )
}

function isReference(name: TS.Identifier): boolean {
  const parent: NameParent = name.parent
  if (ts.isShorthandPropertyAssignment(parent)) return true
  if (ts.isExportSpecifier(parent)) {
    return !parent.parent.parent.moduleSpecifier && (parent.propertyName ?? parent.name) === name
  }
  if (ts.isJsxClosingElement(parent)) return false
  if (ts.isJsxOpeningLikeElement(parent)) return !/^[a-z]/.test(name.text)
  return parent.name !== name && parent.propertyName !== name && parent.label !== name
}

function isVar(declaration: TS.Node): boolean {
  const root = ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration
  return ts.isVariableDeclarationList(root.parent) && (root.parent.flags & ts.NodeFlags.BlockScoped) === 0
}

function lookUp(name: string, from: Scope | undefined): Binding | undefined {
  for (let scope = from; scope; scope = scope.parent) {
    const binding = scope.names.get(name)
    if (binding) return binding
  }
  return undefined
}

/** Which declaration each name of a file refers to. Types are left out. */
export class Scopes {
  /** The functions that read their `arguments`, each with the first place. */
  readonly argumentReads = new Map<TS.Node, TS.Identifier>()
  /** The names that the file uses and does not declare. */
  readonly globals: TS.Identifier[] = []
  /** The first scope nested deeper than allowed. Nothing else is known of such a file. */
  tooDeep: TS.Node | undefined
  readonly #bindings = new Map<TS.Node, Binding>()

  constructor(file: TS.SourceFile, maxDepth: number) {
    const declared: [TS.Identifier, Scope][] = []
    const used: [TS.Identifier, Scope][] = []
    let scope: Scope = { node: file, parent: undefined, depth: 0, names: new Map() }
    walk(file, (node) => {
      if (this.tooDeep || isErased(node)) return []
      while (scope.parent && node.end > scope.node.end) scope = scope.parent
      if (node !== file && opensScope(node)) scope = { node, parent: scope, depth: scope.depth + 1, names: new Map() }
      if (scope.depth > maxDepth) this.tooDeep = node
      if (!ts.isIdentifier(node)) return childrenOf(node)
      const parent: NameParent = node.parent
      if (parent.name === node && declares(parent)) declared.push([node, this.#declare(node, scope)])
      else if (isReference(node)) used.push([node, scope])
      return []
    })
    for (const [name, home] of declared) lookUp(name.text, home.parent)?.shadows.push(name)
    for (const [name, from] of used) this.#refer(name, from)
  }

  /** The binding that an identifier declares or refers to. */
  bindingOf(name: TS.Node): Binding | undefined {
    return this.#bindings.get(name)
  }

  #declare(name: TS.Identifier, from: Scope): Scope {
    const declaration = name.parent
    let home = ts.isFunctionDeclaration(declaration) ? (from.parent ?? from) : from
    if (isVar(declaration)) while (home.parent && !holdsVars(home.node)) home = home.parent
    const earlier = home.names.get(name.text)
    // A function expression's own name lies outside its parameters, which may reuse it.
    const kept = earlier && !ts.isFunctionExpression(earlier.declaration) ? earlier : undefined
    const binding = kept ?? { declaration, isTopLevel: !home.parent, references: [], shadows: [] }
    kept?.shadows.push(name)
    home.names.set(name.text, binding)
    this.#bindings.set(name, binding)
    return home
  }

  #refer(name: TS.Identifier, from: Scope): void {
    const binding = lookUp(name.text, from)
    if (binding) {
      binding.references.push(name)
      this.#bindings.set(name, binding)
    } else if (name.text === 'arguments') {
      const owner = ts.findAncestor(name, (node) => isFunction(node) && !ts.isArrowFunction(node))
      if (owner && !this.argumentReads.has(owner)) this.argumentReads.set(owner, name)
    } else this.globals.push(name)
  }
}
