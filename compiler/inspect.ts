import type TS from 'typescript'
import { clientModuleOf } from './clients.js'
import { firstSuspension, FRAME_NAMES } from './frames.js'
import type { CompileRequest } from './graph.js'
import { hasJsx } from './resolve.js'
import { Scopes } from './scopes.js'
import { childrenOf, isErased, walk } from './syntax.js'
import { ts } from './typescript.js'

const MAX_SCOPES = 2000

/** What one pass over a file's source finds. */
export interface Inspection {
  source: TS.SourceFile
  scopes: Scopes
  refusals: { code: string; message: string; node: TS.Node }[]
  /** The specifiers of the imports that are not marked `type`, whether or not anything of them is used. */
  specifiers: TS.StringLiteral[]
  clients: TS.StringLiteralLike[]
  readsImportMeta: boolean
}

interface Refusal {
  code: string
  message: string
  applies(node: TS.Node, file: string, request: CompileRequest): boolean
}

const REFUSALS: Refusal[] = [
  {
    code: 'IMPORT_DYNAMIC',
    message: 'import() is not available. Use an import statement.',
    applies: (node) => ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword,
  },
  {
    code: 'COMMONJS_REFUSED',
    message: 'Every file is an ES module. Use import and export statements.',
    applies: (node) => ts.isExternalModuleReference(node) || (ts.isExportAssignment(node) && node.isExportEquals === true),
  },
  {
    code: 'JSX_REFUSED',
    message: 'JSX can be written only in a .tsx or .jsx file, in a profile that has it.',
    applies: (node, file) => (ts.isJsxOpeningLikeElement(node) || ts.isJsxOpeningFragment(node)) && !hasJsx(file),
  },
  {
    code: 'NAME_RESERVED',
    message: `The names ${FRAME_NAMES.join(', ')} belong to the runtime. Choose another.`,
    applies: (node, _file, { kind }) => kind === 'mod' && ts.isIdentifier(node) && FRAME_NAMES.includes(node.text),
  },
]

function valueSpecifierOf(node: TS.Node): TS.StringLiteral | undefined {
  if (!ts.isImportDeclaration(node) && !ts.isExportDeclaration(node)) return undefined
  const list = ts.isImportDeclaration(node) ? node.importClause?.namedBindings : node.exportClause
  const names: readonly TS.Node[] = list && 'elements' in list ? list.elements : []
  const hasDefault = ts.isImportDeclaration(node) && node.importClause?.name !== undefined
  const onlyTypes = !hasDefault && names.length > 0 && names.every(isErased)
  return !onlyTypes && node.moduleSpecifier && ts.isStringLiteral(node.moduleSpecifier) ? node.moduleSpecifier : undefined
}

export function inspect(source: TS.SourceFile, file: string, isEntry: boolean, request: CompileRequest): Inspection {
  const { kind, rules } = request
  const scopes = new Scopes(source, MAX_SCOPES)
  const found: Inspection = { source, scopes, refusals: [], specifiers: [], clients: [], readsImportMeta: false }
  const refuse = (node: TS.Node | undefined, code: string, message: string): void => {
    if (node) found.refusals.push({ code, message, node })
  }

  walk(source, (node) => {
    if (isErased(node)) return []
    for (const { code, message, applies } of REFUSALS) if (applies(node, file, request)) refuse(node, code, message)
    if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) found.readsImportMeta = true
    const specifier = valueSpecifierOf(node)
    if (specifier) found.specifiers.push(specifier)
    const client = kind === 'mod' && rules.jsx ? clientModuleOf(node) : undefined
    if (client && ts.isStringLiteralLike(client)) found.clients.push(client)
    else refuse(client, 'CLIENT_NOT_LITERAL', 'A Client needs its module as a string literal, such as "./board.tsx".')
    return childrenOf(node)
  })

  refuse(scopes.tooDeep, 'SOURCE_TOO_DEEP', `Scopes nest more than ${MAX_SCOPES} deep here.`)
  if (!rules.require) {
    const mention = scopes.globals.find(({ text }) => text === 'require')
    refuse(mention, 'REQUIRE_REFUSED', 'require is not available. Use an import statement.')
  }
  if (kind === 'mod' && !isEntry) {
    const message = 'Only the hooks module itself may await at its top level. Move this into a function.'
    refuse(firstSuspension(source), 'IMPORT_TOP_LEVEL_AWAIT', message)
  }
  return found
}
