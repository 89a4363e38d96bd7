import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isRecord } from '../../../runtime/base/equal.js'
import { ModError } from '../../../runtime/base/errors.js'
import type { Footprint } from '../../../runtime/base/module-graph.js'
import { PROFILES } from '../../../runtime/contract/profiles.js'
import type { Notice } from '../../base/reports.js'
import { isScoped } from '../../effects/access/names.js'
import { type Grants, grantsNeeded, mergeGrants, type NeededGrant, parseGrants } from '../../effects/grants.js'
import { readDependencies } from '../../plugins/dependencies.js'
import type { Manifest } from '../../plugins/manifest.js'
import { type OptionField, readOptionFields } from '../../plugins/options.js'
import { type DiscoveryInput, findPlugin } from '../../plugins/plugin.js'
import { compileRequest } from '../../plugins/source-rules.js'
import type { CompilePool } from '../../pool/compile-pool.js'
import { digestOf } from '../digest.js'
import type { LockedMod } from '../lock.js'
import { copyPlugin } from '../sources/copy.js'
import type { Downloads } from '../sources/downloads.js'
import { addressOf } from '../sources/place.js'
import type { Offer } from '../sources/contents.js'

const MANIFESTS = ['.claude-plugin/plugin.json', 'qwen-extension.json']
const PROFILE = PROFILES.claude

/** How the installed mods are read when no session is open. */
export const DISCOVERY: DiscoveryInput = {
  plugins: [],
  profile: PROFILE,
  limits: PROFILE.limits,
  cwd: '/',
  trustedWorkspace: true,
  mode: 'normal',
}

/** A plugin that has been copied aside and read, and that nobody has agreed to yet. */
export interface Candidate {
  /** Its record, without anything that the person decides. */
  mod: LockedMod
  dir: string
  offer: Offer
  manifest: Manifest
  optionFields: Map<string, OptionField>
  /** Both are absent if it has no module. */
  module?: string
  footprint?: Footprint
  notices: Notice[]
}

export interface InstallContext {
  home: string
  downloads: Downloads
  compiler: CompilePool
}

/** Only the copy is read, so what the person is shown is what the digest stands for. None of its code runs. */
export async function inspect(offer: Offer, context: InstallContext): Promise<Candidate> {
  const { source, marketplace, entry, origin, commit, listing } = offer
  const dir = context.downloads.newFolder()
  const leftOut = copyAside(offer, dir, context)
  const { manifest, declared } = findPlugin({ dir }, DISCOVERY)
  const { name, version } = manifest
  const module = declared.entry
  const footprint = module === undefined ? undefined : await compile(context.compiler, name, dir, module)
  const needed = footprint ? grantsNeeded(footprint) : []

  const notices = [...declared.notices]
  if (leftOut.length > 0) {
    const more = leftOut.length > 5 ? ` and ${leftOut.length - 5} more` : ''
    const message = `Left out, as no file or folder inside the source: ${leftOut.slice(0, 5).join(', ')}${more}.`
    notices.push({ code: 'FILES_LEFT_OUT', plugin: name, message })
  }
  if (listing.hooks !== undefined && JSON.stringify(listing.hooks) !== JSON.stringify(manifest.fields.hooks)) {
    const message = "The hooks in the marketplace's entry are not loaded: the plugin has a manifest of its own."
    notices.push({ code: 'HOOKS_IGNORED', plugin: name, message })
  }
  const mod: LockedMod = {
    name,
    version: version ?? (typeof listing.version === 'string' ? listing.version : undefined),
    source,
    marketplace,
    entry,
    origin,
    commit,
    digest: digestOf(dir),
    hooks: footprint?.hooks.map(({ pattern, matcher }) => ({ pattern, matcher })) ?? [],
    classicHooks: isRecord(declared.hooks) ? Object.keys(declared.hooks) : [],
    dependencies: readDependencies({
      ...manifest,
      fields: { dependencies: manifest.fields.dependencies ?? listing.dependencies },
    }),
    inferredGrants: needed.flatMap(spelledOut).reduce(mergeGrants, {}),
    computedGrants: needed.filter(isComputed).map((grant) => grant.name),
    givenGrants: {},
    options: {},
    sensitiveOptions: [],
    isGuard: false,
    trustsHooks: false,
    isDependency: false,
  }
  const optionFields = module === undefined ? new Map() : readOptionFields(manifest)
  return { mod, dir, offer, manifest, optionFields, module, footprint, notices }
}

export async function compile(compiler: CompilePool, name: string, root: string, entry: string): Promise<Footprint> {
  const result = await compiler.compile(compileRequest({ name, root, entry }, PROFILE, PROFILE.limits))
  if ('graph' in result) return result.graph.footprint
  throw new ModError(result.errors[0].code, result.errors[0])
}

function copyAside(offer: Offer, dir: string, { home, downloads }: InstallContext): string[] {
  if (readdirSync(offer.dir).length === 0) {
    const message = `${addressOf(offer.origin)} is empty. If it is a git submodule, add its own repository.`
    throw new ModError('PLUGIN_NOT_FOUND', { message })
  }
  const hasManifest = MANIFESTS.some((file) => existsSync(join(offer.dir, file)))
  if (!hasManifest && offer.entry === undefined && !existsSync(join(offer.dir, 'hooks/hooks.json'))) {
    const message = `${addressOf(offer.origin)} has neither a plugin nor a marketplace: there is no .claude-plugin/.`
    throw new ModError('PLUGIN_NOT_FOUND', { message })
  }
  // In a working folder, node_modules holds the author's tools, which a mod cannot import.
  const tools = offer.origin.kind === 'folder' ? [join(offer.dir, 'node_modules')] : []
  const leftOut = copyPlugin(offer, dir, [...tools, downloads.folder, existsSync(home) ? realpathSync(home) : home])
  if (!MANIFESTS.some((file) => existsSync(join(dir, file)))) {
    // Without a manifest the plugin would be named after its folder, which is its digest.
    const { name, version, description, userConfig, dependencies, hooks } = offer.listing
    const manifest = {
      name: String(name).replace(/[\s@:]+/g, '-'),
      version,
      description,
      userConfig,
      dependencies,
      hooks,
    }
    mkdirSync(join(dir, '.claude-plugin'), { recursive: true })
    writeFileSync(join(dir, '.claude-plugin/plugin.json'), JSON.stringify(manifest, undefined, 2))
  }
  return leftOut
}

function isComputed({ name, scope, isComputed }: NeededGrant): boolean {
  return isScoped(name) && (isComputed || scope.length === 0)
}

/** A grant is inferred only as far as the code names its targets: a computed path does not earn the whole disk. */
function spelledOut({ name, scope }: NeededGrant): Grants[] {
  if (!isScoped(name)) return [{ [name]: true }]
  return scope.flatMap((target) => {
    try {
      return [parseGrants({ [name]: [target] }, name)]
    } catch {
      // A call with such a target, an empty path for one, fails whatever is granted.
      return []
    }
  })
}
