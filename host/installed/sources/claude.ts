import { createHash } from 'node:crypto'
import { existsSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import * as z from 'zod'
import { ModError } from '../../../runtime/base/errors.js'
import type { JsonFile } from '../../plugins/json-file.js'
import { optionsSchema, type Place } from '../lock.js'
import { readJson } from '../read-json.js'
import { Catalog } from './catalog.js'
import type { Downloads } from './downloads.js'
import { beneath, checked, gitUrlOf, localPlace, sourceError } from './place.js'
import { catalogIn, type Offer, openContents, type SourceContents } from './contents.js'

const CODE = 'CLAUDE_HOME_INVALID'

const byName = <Value extends z.ZodType>(value: Value) => z.record(z.string(), value)
const fieldsSchema = z.lazy(() => byName(z.unknown()))
const settingsSchema = z.lazy(() =>
  z.object({
    enabledPlugins: fieldsSchema.nullish(),
    pluginConfigs: fieldsSchema.nullish(),
  }),
)
const configSchema = z.lazy(() => z.object({ options: optionsSchema.nullish() }).nullish())
const installsSchema = z.lazy(() => {
  const install = z.object({
    scope: z.string(),
    installPath: z.string(),
    gitCommitSha: z.string().optional(),
    entryDeclarations: fieldsSchema.optional(),
  })
  return z.object({ version: z.literal(2), plugins: byName(z.array(install)) })
})
const marketplacesSchema = z.lazy(() => {
  const text = z.string().optional()
  const source = z.object({ source: z.string(), repo: text, url: text, ref: text, path: text })
  return byName(z.object({ source, installLocation: z.string() }))
})

type Marketplace = z.output<typeof marketplacesSchema>[string]

/** The plugins that the person's own settings enable in Claude Code, by id. A project's settings are not read. */
export function claudeContents(env: NodeJS.ProcessEnv, downloads: Downloads): SourceContents & { keys: string[] } {
  const folder = resolve(env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude'))
  const plugins = resolve(folder, env.CLAUDE_CODE_PLUGIN_CACHE_DIR || 'plugins')
  if (!existsSync(folder)) throw new ModError(CODE, { message: `Claude Code has no settings in ${folder}.` })
  const settingsFile = open(join(folder, 'settings.json'))
  const settings = settingsFile?.check(settingsSchema, settingsFile.value)
  const installs = new Map(Object.entries(read(join(plugins, 'installed_plugins.json'), installsSchema)?.plugins ?? {}))
  const known = new Map(Object.entries(read(join(plugins, 'known_marketplaces.json'), marketplacesSchema) ?? {}))
  // Claude Code also writes a list of versions here.
  const ids = Object.entries(settings?.enabledPlugins ?? {})
    .filter(([id, value]) => (value === true || Array.isArray(value)) && !id.endsWith('@builtin'))
    .map(([id]) => id)

  /** Claude Code runs a local marketplace's plugins from their own folders, and all others from its copies. */
  async function filesOf(id: string): Promise<Offer> {
    const [entry = '', name = ''] = id.split('@')
    const marketplace = known.get(name)
    const install = installs.get(id)?.find(({ scope }) => scope === 'user') ?? installs.get(id)?.[0]
    if (!marketplace || !install) throw sourceError(`${id} is enabled in Claude Code, but not installed there.`)
    const source = placeOf(marketplace)
    const declared = install.entryDeclarations
    const listed = catalogOf(marketplace, source)
    const { location, fields } = listed?.names.includes(entry)
      ? listed.entry(entry)
      : { location: String(declared?.relativeSource ?? '.'), fields: { ...declared, name: entry } }
    if (typeof location === 'string' && source.kind === 'folder') {
      return (await openContents(source, downloads)).offer(entry, [])
    }
    const { root } = await downloads.get({ kind: 'folder', path: install.installPath })
    const origin = typeof location === 'string' ? beneath(source, location) : location
    const commit = install.gitCommitSha
    return { source, marketplace: name, entry, origin, commit, dir: root, boundary: root, listing: fields }
  }

  return {
    keys: ids,
    find: (name, marketplace) =>
      ids.find((id) => (marketplace === undefined ? id.startsWith(`${name}@`) : id === `${name}@${marketplace}`)),
    async offer(id) {
      const options =
        settingsFile?.check(configSchema, settings?.pluginConfigs?.[id], ['pluginConfigs', id])?.options ?? {}
      return { ...(await filesOf(id)), options, store: read(join(plugins, 'store', storeFileOf(id)), fieldsSchema) }
    },
  }
}

function open(path: string): JsonFile | undefined {
  return readJson(path, { file: path, code: CODE })
}

function read<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> | undefined {
  const file = open(path)
  return file?.check(schema, file.value)
}

/** A catalog that was fetched as one file is followed through Claude Code's copy of it. */
function placeOf({ source: { source: kind, repo, url, ref, path }, installLocation }: Marketplace): Place {
  if (kind === 'github' || kind === 'git') return checked({ kind: 'git', url: gitUrlOf(repo ?? url ?? ''), ref })
  return localPlace(resolve((kind === 'url' ? undefined : path) ?? installLocation))
}

function catalogOf({ installLocation }: Marketplace, source: Place): Catalog | undefined {
  if (!existsSync(installLocation)) return undefined
  if (statSync(installLocation).isDirectory()) return catalogIn(realpathSync(installLocation), source)
  const file = readJson(installLocation, { file: installLocation, code: 'CATALOG_INVALID' })
  return file && new Catalog(file)
}

function storeFileOf(id: string): string {
  return `${id.replace(/[^\w-]/g, '_')}-${createHash('sha256').update(id).digest('hex').slice(0, 12)}.json`
}
