import { ModError, type ModErrorData } from '../../../runtime/base/errors.js'
import type { Footprint, ScannedHook, Uses } from '../../../runtime/base/module-graph.js'
import { isRecord } from '../../../runtime/base/equal.js'
import { PROFILES, type Profile } from '../../../runtime/contract/profiles.js'
import type { AgentFit } from '../../adapters/base/fit.js'
import { readHooks } from '../../classic/config.js'
import { DIALECTS } from '../../classic/format/dialects.js'
import { grantsNeeded, type NeededGrant } from '../../effects/grants.js'
import { resolveDependencies } from '../../plugins/dependencies.js'
import { type Found, findPlugin, toPlugin } from '../../plugins/plugin.js'
import { compileRequest } from '../../plugins/source-rules.js'
import { loadWarnings } from '../../plugins/warnings.js'
import type { CompilePool } from '../../pool/compile-pool.js'
import type { Notice } from '../../base/reports.js'
import { certainFaults, missingMethods, uncaughtGuards } from './rules.js'
import type { SessionSetup } from '../base/session-flags.js'

export interface CheckReport {
  /** The folder, as it was named. */
  dir: string
  plugin?: string
  version?: string
  module?: string
  /** Whether it would load in the chosen profile, as far as that shows without running it. */
  loads: boolean
  errors: ModErrorData[]
  /** The errors that `--types` and `--claude` found. They do not keep it from loading here. */
  findings?: ModErrorData[]
  /** With `--agent`. */
  agent?: { name: string; fits: AgentFit[] }
  warnings: Notice[]
  footprint?: Uses
  hooks: ScannedHook[]
  classicHooks: string[]
  grants: NeededGrant[]
  profiles: Record<string, { fits: boolean; problems: Notice[] }>
}

/** One plugin under one profile. */
interface Trial {
  errors: ModErrorData[]
  notices: Notice[]
  footprint?: Footprint
}

/** Checks plugins as one session's, so that they can depend on each other. One plugin's fault hides no other's. */
export async function checkPlugins(setup: SessionSetup, compiler: CompilePool): Promise<CheckReport[]> {
  const reports = setup.plugins.map(({ dir }): CheckReport => {
    return { dir, loads: false, errors: [], warnings: [], hooks: [], classicHooks: [], grants: [], profiles: {} }
  })
  const readable = setup.plugins.flatMap((details, index) => {
    const report = reports[index] as CheckReport
    const found = collecting(report.errors, () => findPlugin(details, setup))
    return found ? [{ found, report }] : []
  })
  const all = readable.map(({ found }) => found)

  for (const [name, profile] of Object.entries(PROFILES)) {
    const trials = await Promise.all(
      all.map((found) => tryOut(found, all, { ...setup, profile, limits: profile.limits }, compiler)),
    )
    const addsNouns = trials.some(({ footprint }) => footprint?.uses.events.includes('engine.create'))
    for (const [index, { found, report }] of readable.entries()) {
      const trial = trials[index] as Trial
      const facts = { plugin: found.manifest.name, profile, addsNouns: addsNouns && !profile.events }
      const missing = trial.footprint ? missingMethods(trial.footprint, facts) : []
      if (trial.footprint) trial.errors.push(...certainFaults(trial.footprint, facts))
      const problems = [...trial.errors, ...missing]
      report.profiles[name] = { fits: problems.length === 0, problems }
      if (profile === setup.profile)
        Object.assign(report, describe(found, { ...trial, notices: [...trial.notices, ...missing] }, profile))
    }
  }
  return reports
}

async function tryOut(found: Found, all: readonly Found[], setup: SessionSetup, compiler: CompilePool): Promise<Trial> {
  const trial: Trial = { errors: [], notices: [] }
  const { entry } = found.declared
  collecting(trial.errors, () => toPlugin(found, entry !== undefined, setup, trial.notices))
  if (entry === undefined) return trial
  collecting(trial.errors, () => resolveDependencies([found], all))
  const source = { name: found.manifest.name, root: found.folder.root, entry }
  const compiled = await compiler.compile(compileRequest(source, setup.profile, setup.limits))
  if ('errors' in compiled) trial.errors.push(...compiled.errors)
  else trial.footprint = compiled.graph.footprint
  return trial
}

function describe(found: Found, { errors, notices, footprint }: Trial, profile: Profile): Partial<CheckReport> {
  const { manifest, folder, declared, details, isEnabled } = found
  const { name, version, format } = manifest
  const warnings = [...notices]
  const dialect = DIALECTS[format === 'qwen' ? format : profile.dialect]
  const source = { scope: 'plugin', dialect, plugin: { name, root: folder.root }, file: declared.hooksFile } as const
  readHooks(declared.hooks, source, (notice) => warnings.push(notice))
  if (!isEnabled) warnings.push({ code: 'PLUGIN_DISABLED', plugin: name, message: 'The settings disable it.' })
  if (footprint) warnings.push(...loadWarnings(manifest, footprint, {}))
  if (footprint && !details.failClosed) warnings.push(...uncaughtGuards(footprint, name))
  return {
    plugin: name,
    version,
    module: declared.entry,
    loads: errors.length === 0,
    errors,
    warnings,
    footprint: footprint?.uses,
    hooks: footprint?.hooks ?? [],
    classicHooks: isRecord(declared.hooks) ? Object.keys(declared.hooks) : [],
    grants: footprint ? grantsNeeded(footprint) : [],
  }
}

function collecting<Value>(errors: ModErrorData[], step: () => Value): Value | undefined {
  try {
    return step()
  } catch (error) {
    // A fault of the settings is no plugin's.
    if (!(error instanceof ModError) || error.code === 'SETTINGS_INVALID') throw error
    errors.push(error.toJSON())
    return undefined
  }
}
