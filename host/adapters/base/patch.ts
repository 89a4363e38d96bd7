import { isSameData } from '../../../runtime/base/equal.js'
import type { ClaudeCall, ToolDescription } from '../../conversation/types.js'

/** The lines of a chunk keep their signs. */
type Chunk = { header: string | undefined; lines: string[]; endsFile: boolean }
type FilePatch = { verb: 'Add' | 'Delete' | 'Update'; path: string; movedTo?: string; chunks: Chunk[] }

const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File: (.+)$/
const MOVE = /^\*\*\* Move to: (.+)$/
const HEREDOC = /^(?:cat )?<<\s*(['"]?)(\w+)\1\r?\n([^]*)\n\2$/
/** Agents trim a header by different rules, so a path with one of these could name another file than mods were shown. */
const UNCLEAR_PATH = /^\s|\s$|\p{Cc}/u

/**
 * The tool `apply_patch`, whose `argument` holds a patch over any number of files. An added file is a Write, and each
 * chunk of a change an Edit. A deleted file is a Write of nothing. A move is that too, and a Write of the new path.
 */
export function patchTool(argument: string): ToolDescription {
  return {
    toClaude: (input) => parsePatch(input[argument]).flatMap(callsOf),
    fromClaude(calls, original) {
      let next = 0
      const files = parsePatch(original[argument]).map((file) =>
        rewritten(file, calls.slice(next, (next += callsOf(file).length))),
      )
      const patch = ['*** Begin Patch', ...files.flatMap(linesOf), '*** End Patch', ''].join('\n')
      // Reading it back shows whether a patch can say what the mods want.
      const isFaithful = isSameData(parsePatch(patch).flatMap(callsOf), calls.map(withLastLineEnd))
      return isFaithful ? { ...original, [argument]: patch } : undefined
    },
  }
}

/** Agents forgive different faults, so this throws on every line that could be read in two ways. */
function parsePatch(patch: unknown): FilePatch[] {
  if (typeof patch !== 'string') throw new Error('the patch is not text')
  const lines = (HEREDOC.exec(patch.trim())?.[3] ?? patch).trim().split(/\r?\n/)
  if (lines[0]?.trim() !== '*** Begin Patch' || lines.at(-1)?.trim() !== '*** End Patch')
    throw new Error('a patch starts with "*** Begin Patch" and ends with "*** End Patch"')
  const files: FilePatch[] = []
  for (const [index, line] of lines.slice(1, -1).entries()) {
    if (!addLine(files, line)) throw new Error(`line ${index + 2} of the patch is not understood`)
  }
  for (const { path, movedTo = path } of files) {
    if (UNCLEAR_PATH.test(path) || UNCLEAR_PATH.test(movedTo)) throw new Error('a path in the patch is unclear')
  }
  return files
}

function addLine(files: FilePatch[], line: string): boolean {
  const marker = line.trimEnd()
  const [, verb, path] = FILE_HEADER.exec(marker) ?? []
  if (path) return files.push({ verb: verb as FilePatch['verb'], path, chunks: [] }) > 0
  const file = files.at(-1)
  if (!file || file.verb === 'Delete') return marker === ''
  const chunk = file.chunks.at(-1)
  const start = (header?: string): Chunk => file.chunks[file.chunks.push({ header, lines: [], endsFile: false }) - 1]!
  if (file.verb === 'Add') return line.startsWith('+') && (chunk ?? start()).lines.push(line) > 0

  const movedTo = MOVE.exec(marker)?.[1]
  if (movedTo) return !chunk && !file.movedTo && Boolean((file.movedTo = movedTo))
  if (marker === '*** End of File') return chunk !== undefined && (chunk.endsFile = true)
  if (line.startsWith('@@')) return Boolean(start(line))
  if (marker === '' && (!chunk || chunk.endsFile) && line === '') return true
  if (chunk?.endsFile || !/^[ +-]|^$/.test(line) || /^[\s\u0085]+\*\*\* (?:\w+ File:|Move to:|End )/.test(line))
    return false
  return (chunk ?? start()).lines.push(line || ' ') > 0
}

/** The lines of a chunk as they are before the change (`-`) or after it (`+`). */
function side({ lines }: Chunk, sign: '-' | '+'): string[] {
  return lines.filter((line) => line[0] === sign || line[0] === ' ').map((line) => line.slice(1))
}

function callsOf({ verb, path, movedTo, chunks }: FilePatch): ClaudeCall[] {
  const write = (file_path: string, added: Chunk[]): ClaudeCall => {
    const lines = added.flatMap((chunk) => side(chunk, '+'))
    return { tool: 'Write', input: { file_path, content: lines.map((line) => `${line}\n`).join('') } }
  }
  if (verb !== 'Update') return [write(path, chunks)]
  if (chunks.length === 0 && !movedTo) throw new Error(`the patch changes nothing in ${path}`)
  const edits = chunks.map((chunk) => ({
    tool: 'Edit',
    input: { file_path: path, old_string: side(chunk, '-').join('\n'), new_string: side(chunk, '+').join('\n') },
  }))
  return movedTo ? [...edits, write(path, []), write(movedTo, chunks)] : edits
}

function rewritten(file: FilePatch, calls: ClaudeCall[]): FilePatch {
  const signed = (sign: string, text: unknown): string[] =>
    text === '' ? [] : `${sign}${String(text).replaceAll('\n', `\n${sign}`)}`.split('\n')
  const before = callsOf(file)
  const chunks = file.chunks.map((chunk, index) => {
    const { input } = calls[index]!
    if (file.verb !== 'Update' || isSameData(input, before[index]!.input)) return chunk
    return { ...chunk, lines: [...signed('-', input.old_string), ...signed('+', input.new_string)] }
  })
  const { file_path: path, content } = withLastLineEnd(calls[0]!).input
  const added = { header: undefined, lines: signed('+', content).slice(0, -1), endsFile: false }
  return {
    ...file,
    path: String(path),
    movedTo: file.movedTo && String(calls.at(-1)!.input.file_path),
    chunks: file.verb === 'Add' ? [added] : chunks,
  }
}

/** A patch ends each line that it adds. */
function withLastLineEnd({ tool, input }: ClaudeCall): ClaudeCall {
  const { content } = input
  const lacksEnd = typeof content === 'string' && content !== '' && !content.endsWith('\n')
  return { tool, input: lacksEnd ? { ...input, content: `${content}\n` } : input }
}

function linesOf({ verb, path, movedTo, chunks }: FilePatch): string[] {
  return [
    `*** ${verb} File: ${path}`,
    ...(movedTo ? [`*** Move to: ${movedTo}`] : []),
    ...chunks.flatMap(({ header, lines, endsFile }) => [
      ...(header ? [header] : []),
      ...lines,
      ...(endsFile ? ['*** End of File'] : []),
    ]),
  ]
}
