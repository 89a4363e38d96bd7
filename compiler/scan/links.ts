import type TS from 'typescript'
import type { BuiltModule } from '../modules/build.js'
import { type ExportName, targetOf } from '../modules/exports.js'
import type { Binding } from '../modules/scopes.js'
import { type FunctionNode, inner, isFunction, isFunctionLiteral } from '../modules/syntax.js'
import { ts } from '../modules/typescript.js'

/** Follows names to their declarations, through imports and re-exports. */
export class Links {
  readonly #modules: ReadonlyMap<string, BuiltModule>
  readonly #bySource: Map<TS.Node, BuiltModule>
  readonly #origins = new Map<string, TS.Node | ExportName | undefined>()
  readonly #functions = new Map<Binding, FunctionNode | undefined>()

  constructor(modules: ReadonlyMap<string, BuiltModule>) {
    this.#modules = modules
    this.#bySource = new Map([...modules.values()].map((module) => [module.source, module]))
  }

  moduleOf(node: TS.Node): BuiltModule {
    return this.#bySource.get(node.getSourceFile())!
  }

  bindingOf(node: TS.Node): Binding | undefined {
    return this.moduleOf(node).scopes.bindingOf(inner(node))
  }

  /** The value that a `const` of the same file was given. */
  constantOf(node: TS.Node): TS.Node | undefined {
    const declaration = this.bindingOf(node)?.declaration
    if (!declaration || !ts.isVariableDeclaration(declaration) || !declaration.initializer) return undefined
    const isConst = (declaration.parent.flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Const
    return isConst ? inner(declaration.initializer) : undefined
  }

  /** The name or expression that a module exports as `name`, in whichever module declares it. */
  exported(module: BuiltModule, name: string): TS.Node | undefined {
    const origin = this.#originOf({ target: module.key, name })
    return origin && 'kind' in origin ? origin : undefined
  }

  /** The name under which a package exports what `node` refers to. */
  packageExportOf(node: TS.Node): string | undefined {
    const imported = this.#importOf(node)
    const origin = imported && this.#originOf(imported)
    return origin && 'target' in origin ? origin.name : undefined
  }

  /** The function that `node` is, or that it names at the top of this file or another. */
  functionOf(node: TS.Node): FunctionNode | undefined {
    const imported = this.#importOf(node)
    const origin = imported ? this.#originOf(imported) : inner(node)
    if (!origin || 'target' in origin) return undefined
    if (isFunction(origin)) return origin
    const binding = this.bindingOf(origin)
    if (!binding?.isTopLevel) return undefined
    if (!this.#functions.has(binding)) this.#functions.set(binding, this.#declaredFunction(origin, binding))
    return this.#functions.get(binding)
  }

  #declaredFunction(name: TS.Node, { declaration, references }: Binding): FunctionNode | undefined {
    if (isFunction(declaration)) return references.some(isAssigned) ? undefined : declaration
    const value = this.constantOf(name)
    return value && isFunctionLiteral(value) ? value : undefined
  }

  #importOf(node: TS.Node): ExportName | undefined {
    const declaration = this.bindingOf(node)?.declaration
    if (!declaration || !(ts.isImportSpecifier(declaration) || ts.isImportClause(declaration))) return undefined
    const name = ts.isImportClause(declaration) ? 'default' : (declaration.propertyName ?? declaration.name).text
    const specifier = ts.findAncestor(declaration, ts.isImportDeclaration)?.moduleSpecifier
    const target = targetOf(this.moduleOf(node).compiled.imports, specifier)
    return target === undefined ? undefined : { target, name }
  }

  #originOf(start: ExportName): TS.Node | ExportName | undefined {
    const id = idOf(start)
    if (!this.#origins.has(id)) this.#origins.set(id, this.#search(start))
    return this.#origins.get(id)
  }

  #search(start: ExportName): TS.Node | ExportName | undefined {
    const pending = new Map<string, ExportName>()
    const add = (next: ExportName): void => void pending.set(idOf(next), next)
    let inPackage: ExportName | undefined
    add(start)
    for (const { target, name } of pending.values()) {
      const module = this.#modules.get(target)
      if (!module) {
        inPackage ??= { target, name }
        continue
      }
      const found = module.exports.named.get(name)
      const onward = found && ('target' in found ? found : this.#importOf(found))
      if (onward) add(onward)
      else if (found) return found
      else if (name !== 'default') for (const star of module.exports.stars) add({ target: star, name })
    }
    return inPackage
  }
}

function idOf({ target, name }: ExportName): string {
  return `${target}\0${name}`
}

function isAssigned(name: TS.Identifier): boolean {
  const { parent } = name
  return (
    ts.isBinaryExpression(parent) && parent.left === name && parent.operatorToken.kind === ts.SyntaxKind.EqualsToken
  )
}
