import type { Fields } from '../rows/row.js'

const READING_TOOLS = new Set(['Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'TaskGet', 'TaskList'])
/** Programs that write nothing and start nothing, whatever their arguments. */
const READING_PROGRAMS = new Set('cat cut echo false grep head ls nl pwd stat tail tr true wc which whoami'.split(' '))
/** No redirection, substitution, escape, background job or second line. */
const PLAIN_COMMAND = /^[\w \t.,:=+@%/*?~'"-]+$/

/** Whether a call surely changes nothing. Mods may approve on this, so every doubt is a no. */
export function isReadOnlyCall(tool: string, { command }: Fields): boolean {
  if (tool !== 'Bash') return READING_TOOLS.has(tool)
  if (typeof command !== 'string') return false
  return command
    .split(/&&|\|\||[|;]/)
    .every((part) => PLAIN_COMMAND.test(part) && READING_PROGRAMS.has(part.trim().split(/\s/, 1)[0]!))
}
