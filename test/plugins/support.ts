import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { discoverPlugins } from '../../host/plugins/discover.js'
import { PROFILES } from '../../runtime/contract/profiles.js'

export const MANIFEST = '.claude-plugin/plugin.json'
export const HOOKS = 'hooks/hooks.json'

/** A temporary folder, with a space and an accent in its path. Objects are written as JSON. */
export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'mod run é-')))
  onTestFinished(() => rmSync(root, { recursive: true, force: true }))
  write(root, files)
  return root
}

export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content)
    writeFileSync(join(root, path), isRaw ? content : JSON.stringify(content, null, 2))
  }
}

/** A mod whose `register(on, options)` has the given body. */
export function mod(name, body = '', manifest = {}, files = {}) {
  return folder({
    [MANIFEST]: { name, version: '1.0.0', ...manifest },
    [HOOKS]: { modules: ['./register.js'] },
    'hooks/register.js': `export function register(on, options) {\n${body}\n}\n`,
    ...files,
  })
}

export const withoutModule = (name, manifest = {}) => folder({ [MANIFEST]: { name, version: '1.0.0', ...manifest } })

export const field = (type, more = {}) => ({ type, title: 'Title', description: 'Description', ...more })

export function inputOf(plugins, { profile = 'claude', limits = {}, ...more }: any = {}) {
  const rules = PROFILES[profile]
  return {
    plugins,
    profile: rules,
    limits: { ...rules.limits, ...limits },
    cwd: tmpdir(),
    trustedWorkspace: true,
    mode: 'normal',
    ...more,
  }
}

export const discover = (plugins, options?) => discoverPlugins(inputOf(plugins, options))

export function refusal(plugins, options?) {
  try {
    discover(plugins, options)
  } catch (error) {
    return error
  }
  throw new Error('The plugins were accepted.')
}
