import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import writeFileAtomic from 'write-file-atomic'
import { parseJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { Launchers } from '../base/agent-table.js'
import { launcherScript } from './launcher-script.js'
import { copyRuntime, isWhole, sweepRuntimes } from './runtime-copy.js'

export const attachedPath = (home: string, ...names: string[]): string => join(home, 'attached', ...names)

export function launchersOf(home: string): Launchers {
  return { script: attachedPath(home, 'mod-run-hook'), module: attachedPath(home, 'launcher.mjs') }
}

/** Copies the mod-run that is running into the home, and points the launchers to the copy. */
export function installLaunchers(home: string): void {
  const root = fileURLToPath(new URL('..', import.meta.url))
  const runtime = copyRuntime(home, root)
  // Only a global installation is followed by itself: an agent may be able to write to a checkout or a project's packages.
  const globalCli = root.endsWith('/lib/node_modules/mod-run/') ? join(root, 'dist/cli.cjs') : ''
  const previous = recordedRuntime(home)?.runtime
  const { script, module } = launchersOf(home)
  mkdirSync(dirname(script), { recursive: true, mode: 0o700 })
  const record = { format: 1, node: process.execPath, runtime }
  writeFileAtomic.sync(attachedPath(home, 'runtime.json'), `${JSON.stringify(record, undefined, 2)}\n`)
  writeFileAtomic.sync(script, launcherScript(home, runtime, globalCli), { mode: 0o700 })
  writeFileAtomic.sync(module, moduleText(home, globalCli))
  sweepRuntimes(runtime, previous)
}

/** Has the agents that are attached use the mod-run that is running, which may write a lock file of a later format. */
export function refreshLaunchers(home: string): void {
  if (recordedRuntime(home)) installLaunchers(home)
}

/** What keeps the launchers from working, as a clause. */
export function launcherFault(home: string): string | undefined {
  const recorded = recordedRuntime(home)
  if (!recorded || !Object.values(launchersOf(home)).every(existsSync)) return 'its launcher is gone'
  const { script } = launchersOf(home)
  if (!(statSync(script).mode & 0o100) || !readFileSync(script, 'utf8').includes(basename(recorded.runtime)))
    return 'its launcher is damaged'
  if (!isWhole(recorded.runtime)) return 'its copy of mod-run is damaged'
  return existsSync(recorded.node) ? undefined : `the Node that it was made with is gone (${recorded.node})`
}

function recordedRuntime(home: string): { node: string; runtime: string } | undefined {
  const path = attachedPath(home, 'runtime.json')
  const record = existsSync(path) && parseJson(readFileSync(path, 'utf8'))
  return isRecord(record) ? { node: String(record.node), runtime: String(record.runtime) } : undefined
}

/** An agent imports this once, and may open sessions for weeks. So `load` looks for the current copy each time. */
function moduleText(home: string, globalCli: string): string {
  return `// Written by mod-run attach.
import { spawnSync } from 'node:child_process'
import { readFileSync, statSync } from 'node:fs'
import { pathToFileURL } from 'node:url'

export const home = ${JSON.stringify(home)}

const record = ${JSON.stringify(attachedPath(home, 'runtime.json'))}
const globalCli = ${JSON.stringify(globalCli)}

export function load(name) {
  if (globalCli && statSync(globalCli, { throwIfNoEntry: false })?.mtimeMs > statSync(record).mtimeMs) {
    const env = { ...process.env, MOD_RUN_HOME: home, NODE_OPTIONS: '' }
    spawnSync(${JSON.stringify(process.execPath)}, [globalCli, 'attach', '--refresh'], { cwd: home, env, stdio: 'ignore' })
  }
  const { runtime } = JSON.parse(readFileSync(record, 'utf8'))
  return import(pathToFileURL(\`\${runtime}/dist/\${name}.js\`).href)
}
`
}
