import type TS from 'typescript'
import type { ErrorCode } from '../../runtime/base/codes/table.js'
import { clientModuleOf } from './clients.js'
import { firstSuspension, FRAME_NAMES } from './frames.js'
import { WITH_STACK } from './habits.js'
import type { CompileRequest } from '../../runtime/base/module-graph.js'
import { hasJsx, isRelative, syntaxOf } from './resolve.js'
import { Scopes } from './scopes.js'
import { childrenOf, isErased, walk } from './syntax.js'
import { ts } from './typescript.js'

const RESERVED_NAMES = [...FRAME_NAMES, WITH_STACK]
const MAX_SCOPES = 2000
/** The time that TypeScript takes for an expression grows with the square of its depth. */
const MAX_LEVELS = 10_000

/** What one pass over a file's source finds. */
export interface Inspection {
  source: TS.SourceFile
  scopes: Scopes
  refusals: { code: ErrorCode; message: string; node: TS.Node }[]
  clients: TS.StringLiteralLike[]
  readsImportMeta: boolean
}

interface Refusal {
  code: ErrorCode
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
    applies: (node) =>
      ts.isExternalModuleReference(node) || (ts.isExportAssignment(node) && node.isExportEquals === true),
  },
  {
    code: 'JSX_REFUSED',
    message: 'JSX can be written only in a .tsx or .jsx file, in a profile that has it.',
    applies: (node, file) => (ts.isJsxOpeningLikeElement(node) || ts.isJsxOpeningFragment(node)) && !hasJsx(file),
  },
  {
    code: 'NAME_RESERVED',
    message: `The names ${RESERVED_NAMES.join(', ')} belong to the runtime. Choose another.`,
    applies: (node, _file, { kind }) => kind === 'mod' && ts.isIdentifier(node) && RESERVED_NAMES.includes(node.text),
  },
]

function isClientPath(node: TS.Node): node is TS.StringLiteralLike {
  return ts.isStringLiteralLike(node) && isRelative(node.text) && syntaxOf(node.text) !== undefined
}

export function inspect(source: TS.SourceFile, file: string, isEntry: boolean, request: CompileRequest): Inspection {
  const { kind, rules } = request
  const scopes = new Scopes(source, MAX_SCOPES)
  const found: Inspection = { source, scopes, refusals: [], clients: [], readsImportMeta: false }
  const refuse = (node: TS.Node | undefined, code: ErrorCode, message: string): void => {
    if (node) found.refusals.push({ code, message, node })
  }

  const enclosingEnds: number[] = []
  let tooDeep: TS.Node | undefined
  walk(source, (node) => {
    if (tooDeep || isErased(node)) return []
    while (node.end > (enclosingEnds.at(-1) ?? Infinity)) enclosingEnds.pop()
    if (enclosingEnds.push(node.end) > MAX_LEVELS) tooDeep = node
    for (const { code, message, applies } of REFUSALS) if (applies(node, file, request)) refuse(node, code, message)
    if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) found.readsImportMeta = true
    const client = kind === 'mod' && rules.jsx ? clientModuleOf(node) : undefined
    if (client && isClientPath(client)) found.clients.push(client)
    else refuse(client, 'CLIENT_NOT_LITERAL', 'A Client needs a module written as a literal like "./board.tsx".')
    return childrenOf(node)
  })

  const limits = `the limits are ${MAX_SCOPES} scopes and ${MAX_LEVELS} levels of syntax`
  refuse(scopes.tooDeep ?? tooDeep, 'SOURCE_TOO_DEEP', `The code nests too deeply here: ${limits}.`)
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
