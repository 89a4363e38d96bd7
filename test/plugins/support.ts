import { tmpdir } from 'node:os'
import { discoverPlugins } from '../../host/plugins/discover.js'
import { PROFILES } from '../../runtime/contract/profiles.js'
import { folder, MANIFEST } from '../support/folders.js'

export { folder, HOOKS, MANIFEST, mod, write } from '../support/folders.js'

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
