import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import ignore from 'ignore'
import semver from 'semver'
import { parseJson } from '../../../runtime/base/data.js'
import { isRecord } from '../../../runtime/base/equal.js'
import type { AgentSettings, AttachPlace } from '../base/agent-table.js'
import { JsonSettings } from '../base/json-settings.js'
import { loaderFile } from '../base/loader-file.js'

const FILE = 'extensions/mod-run.js'
/** Older ones lack extension points that the carrier uses. */
const OLDEST_PI = '0.99.1'

/** pi does not start if an extension throws while it loads, so a failure only takes away what a guard would judge. */
const LOADER = `export default async function (pi) {
  try {
    const agent = await import('@earendil-works/pi-coding-agent')
    const tui = await import('@earendil-works/pi-tui')
    // pi leaves a data URL to Node. From a path with # or % in it, it would compile all of mod-run again.
    const { home, load } = await import('data:text/javascript,' + encodeURIComponent('export * from ' + JSON.stringify(launcherUrl)))
    const { attachToPi } = await load('agent-pi')
    attachToPi(pi, { agent, tui }, home)
  } catch (error) {
    const warn = (context, text) => (context.hasUI ? context.ui.notify(text, 'warning') : console.error(text))
    pi.on('session_start', (_, context) => warn(context, complaint(error)))
    pi.on('tool_call', () => {
      const reason = refusal(error, 'call')
      return reason && { block: true, reason }
    })
    pi.on('user_bash', ({ excludeFromContext }) => {
      const output = excludeFromContext ? undefined : refusal(error, 'call')
      return output && { result: { output, exitCode: 1, cancelled: false, truncated: false } }
    })
    pi.on('input', (_, context) => {
      const reason = refusal(error, 'prompt')
      if (!reason) return
      warn(context, reason)
      if (!context.hasUI) process.exitCode = 1
      return { action: 'handled' }
    })
  }
}
`

export const settings: AgentSettings = {
  ...loaderFile(FILE, LOADER),
  obstacle: (place) => oldVersion(place) ?? turnedOff(place) ?? ignored(place),
}

/** Read from its package, because running pi would write to the person's folder. */
function oldVersion({ program }: AttachPlace): string | undefined {
  if (program === undefined) return undefined
  const manifest = manifestAbove(dirname(realpathSync(program)))
  const isPi = isRecord(manifest) && String(manifest.name).endsWith('/pi-coding-agent')
  const version = isPi ? semver.valid(String(manifest.version)) : null
  return version && semver.lt(version, OLDEST_PI)
    ? `pi ${version} is too old. Install ${OLDEST_PI} or later.`
    : undefined
}

function manifestAbove(folder: string): unknown {
  const path = join(folder, 'package.json')
  if (existsSync(path)) return parseJson(readFileSync(path, 'utf8'))
  return dirname(folder) === folder ? undefined : manifestAbove(dirname(folder))
}

/** In pi's list, `-path` wins over `+path`, and that over `!pattern`. */
function turnedOff({ files, folder }: AttachPlace): string | undefined {
  const own = new JsonSettings(files, join(folder, 'settings.json'))
  const entries = [own.get('extensions')].flat().filter((entry) => typeof entry === 'string')
  const signed = (sign: string): string[] =>
    entries.filter((entry) => entry.startsWith(sign)).map((entry) => relative(folder, resolve(folder, entry.slice(1))))
  const isExcluded = !signed('+').includes(FILE) && ignore().add(signed('!')).ignores(FILE)
  if (!isExcluded && !signed('-').includes(FILE)) return undefined
  return `"extensions" in ${own.path} turns it off. Turn it on with pi config.`
}

/** pi skips the extensions that an ignore file beside them names. */
function ignored({ files, folder }: AttachPlace): string | undefined {
  const paths = ['.gitignore', '.ignore', '.fdignore'].map((name) => join(folder, dirname(FILE), name))
  const isIgnored = ignore()
    .add(paths.map((path) => files.read(path) ?? '').join('\n'))
    .ignores(relative(dirname(FILE), FILE))
  return isIgnored ? `an ignore file in ${join(folder, dirname(FILE))} hides it from pi.` : undefined
}
