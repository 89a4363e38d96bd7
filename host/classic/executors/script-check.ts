import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import type { HookCall } from '../format/hook.js'
import { commandsIn } from '../format/shell-words.js'
import type { CommandHook } from '../format/types.js'
import { fillPlaceholders } from './environment.js'

const HEAD_BYTES = 512

/** A script that was saved on Windows fails with a message that blames something else, such as a missing file. */
export async function warnOfUnreadableScript(
  { command, args }: CommandHook,
  folders: Record<string, string>,
  { cwd, warn }: HookCall,
): Promise<void> {
  for (const word of args ? [command, ...args] : commandsIn(command).flat()) {
    const braced = word.replace(/^~\//, '$HOME/').replaceAll(/\$(\w+)/g, '$${$1}')
    const path = resolve(cwd, fillPlaceholders(braced, { ...folders, HOME: homedir() }))
    const head = await headOf(path).catch(() => '')
    if (!/^\uFEFF?#!/.test(head) && !/\.(ba|z)?sh$/.test(path)) continue
    const flaw = head.includes('\r\n') ? 'CRLF line endings' : head.startsWith('\uFEFF') && 'a byte order mark'
    if (flaw) warn('HOOK_SCRIPT_UNREADABLE', `runs ${path}, which has ${flaw}. Save it with LF and without a BOM.`)
  }
}

async function headOf(path: string): Promise<string> {
  if (!(await stat(path)).isFile()) return ''
  return (await buffer(createReadStream(path, { end: HEAD_BYTES }))).toString()
}
