// vitest's global setup. Test processes, and what they start, inherit the environment that is set here.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const PROJECT = fileURLToPath(new URL('../..', import.meta.url))
const USER_FOLDERS = [
  'MOD_RUN_CACHE',
  'MOD_RUN_HOME',
  'XDG_CACHE_HOME',
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
]

const changedMs = (path) => statSync(join(PROJECT, path)).ctimeMs
const treeOf = (top) => [top, ...readdirSync(join(PROJECT, top), { recursive: true }).map((path) => `${top}/${path}`)]

/** A fresh dist/ is left alone, since another run may be using it. The licences are what a build writes last. */
function build() {
  const inputs = ['build.mjs', 'package.json', 'package-lock.json', ...['compiler', 'host', 'runtime'].flatMap(treeOf)]
  const isWhole = existsSync(join(PROJECT, 'dist/LICENSES.txt'))
  if (isWhole && Math.max(...inputs.map(changedMs)) < changedMs('dist/index.js')) return
  execFileSync(process.execPath, [join(PROJECT, 'build.mjs')], { stdio: 'inherit' })
}

export default function setUp(project) {
  build()
  project.onTestsRerun(build)
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mod-run-')))
  process.env.TEST_SCRATCH = scratch
  for (const name of USER_FOLDERS) process.env[name] = join(scratch, name.toLowerCase())
  return () => rmSync(scratch, { recursive: true, force: true })
}
