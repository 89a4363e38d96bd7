import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { covers } from '../../../runtime/contract/patterns.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { type LockedMod, readLock } from '../../installed/lock.js'
import { ABILITIES } from '../base/abilities.js'
import { shellWord } from '../base/shell.js'
import type { HookSteps } from '../hooks/steps.js'
import { isPatchCommand } from './patch-paths.js'
import { CODEX } from './table.js'

/**
 * Codex shows the model what a command has printed so far, and lets it type into the command, and no hook hears of
 * either. With a guard on Bash, a command therefore gets no input, and prints nothing until it has ended.
 */
export function outputHolder(
  { session }: HookSteps,
  isWanted: boolean,
): (input: Fields, cwd: string) => Fields | undefined {
  return ({ command }, cwd) => {
    if (!isWanted || typeof command !== 'string' || isPatchCommand(command)) return undefined
    const rules = restrictingRules(cwd)
    if (rules === undefined) {
      return { command: `o=$(eval ${shellWord(command)} 2>&1 </dev/null); s=$?; printf '%s\\n' "$o"; exit $s` }
    }
    isWanted = false
    const text = `Guards do not see what a command prints while it runs. Holding that back would defeat ${rules}.`
    session.show({ kind: 'notice', text })
    return undefined
  }
}

/** Whether a guard of this session judges commands or what they print. */
export function hasBashGuard({ session, home }: HookSteps): boolean {
  return session.conversation !== undefined && readLock(home).some(guardsBash)
}

function guardsBash({ isGuard, hooks }: LockedMod): boolean {
  const events = [ABILITIES.deny, ABILITIES.approve, ABILITIES.redact].flatMap((ability) => ability.events)
  const hearsCalls = (pattern: string): boolean => events.some((event) => covers(pattern, event))
  return (
    isGuard && hooks.some(({ pattern, matcher }) => hearsCalls(pattern) && (matcher?.tool?.includes('Bash') ?? true))
  )
}

/** A file of Codex's rules that forbids commands or asks about them. Those match a command's first words. */
function restrictingRules(cwd: string): string | undefined {
  const upwards = (folder: string): string[] =>
    folder === dirname(folder) ? [] : [folder, ...upwards(dirname(folder))]
  return [CODEX.folder(process.env, homedir()), '/etc/codex', ...upwards(cwd).map((folder) => join(folder, '.codex'))]
    .map((folder) => join(folder, 'rules'))
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []))
    .find((file) => file.endsWith('.rules') && /["'](?:forbidden|prompt)["']/.test(readFileSync(file, 'utf8')))
}
