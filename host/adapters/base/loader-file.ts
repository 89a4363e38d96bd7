import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { lockPath } from '../../installed/home.js'
import type { AgentSettings, AttachPlace } from './agent-table.js'
import { cannotEdit } from './drafts.js'

const MARK = '// Written by mod-run attach.'

/**
 * The attachment of an agent that loads code: one file of ours in its folder. `body` can import `launcherUrl` with
 * `launcher()`, and if this fails, use `complaint(error)` and `refusal(error, kind)`. These need only the lock file.
 */
export function loaderFile(relativePath: string, body: string): AgentSettings {
  const pathIn = ({ folder }: AttachPlace): string => join(folder, relativePath)
  return {
    attach(place) {
      if (place.files.read(pathIn(place))?.startsWith(MARK) === false)
        throw cannotEdit(pathIn(place), 'mod-run did not write this file. Rename it, and attach again.')
      place.files.write(pathIn(place), `${preamble(place.launchers.module)}\n${body}`)
    },
    detach(place) {
      if (place.files.read(pathIn(place))?.startsWith(MARK)) place.files.write(pathIn(place), undefined)
    },
  }
}

function preamble(launcher: string): string {
  return `${MARK} mod-run detach removes it.
import { readFileSync } from 'node:fs'

const launcherUrl = ${JSON.stringify(pathToFileURL(launcher).href)}
const launcher = () => import(launcherUrl)
const complaint = (error) => \`mod-run did not load. Run mod-run attach again. \${error?.message ?? error}\`

/** Why a "call" or a "prompt" is refused, if a guard is installed for it. A lock file that cannot be read may name one. */
function refusal(error, kind) {
  let isGuarded
  try {
    const { mods } = JSON.parse(readFileSync(${JSON.stringify(lockPath(dirname(dirname(launcher))))}, 'utf8'))
    const guards = mods.filter((mod) => mod.isGuard)
    const hooks = JSON.stringify(guards.map((mod) => [mod.hooks.map((hook) => hook.pattern), mod.classicHooks]))
    isGuarded = kind === 'call' ? guards.length > 0 : /prompt|append|[*]/i.test(hooks)
  } catch (unread) {
    isGuarded = unread.code !== 'ENOENT'
  }
  return isGuarded ? \`A guard is installed, and \${complaint(error)}\` : undefined
}
`
}
