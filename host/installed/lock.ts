import * as z from 'zod'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { isPattern } from '../../runtime/contract/patterns.js'
import { parseGrants } from '../effects/grants.js'
import { valueSchema } from '../plugins/options.js'
import { lockPath } from './home.js'
import { readJson } from './read-json.js'

const FORMAT = 1

const placeSchema = z.lazy(() =>
  z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('folder'), path: z.string() }),
    z.object({ kind: z.literal('git'), url: z.string(), ref: z.string().optional(), path: z.string().optional() }),
    z.object({
      kind: z.literal('npm'),
      package: z.string(),
      version: z.string().optional(),
      registry: z.string().optional(),
    }),
  ]),
)

export const optionsSchema = z.lazy(() => z.record(z.string(), valueSchema))

const modSchema = z.lazy(() => {
  const word = z.string().regex(/^[^\s@]+$/, 'expected a name without spaces or "@"')
  const grants = z.record(z.string(), z.unknown()).transform((value, context) => {
    try {
      return parseGrants(value, 'grants')
    } catch (error) {
      context.addIssue(error instanceof ModError ? error.reason : messageOf(error))
      return z.NEVER
    }
  })
  return z.object({
    /** The manifest's name. No two installed mods share one. */
    name: word,
    version: z.string().optional(),
    /** What the person named, and where `update` looks. */
    source: placeSchema,
    /** The catalog in that source, and the mod's name there. Absent for a source that is a plugin itself. */
    marketplace: word.optional(),
    entry: z.string().optional(),
    /** Where the files came from. A catalog can point anywhere. */
    origin: placeSchema,
    commit: z.string().optional(),
    digest: z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 hex digits'),
    /** Kept here so that a guard whose copy is damaged still refuses what it hooks. */
    hooks: z.array(
      z.object({
        pattern: z.string().refine(isPattern, 'expected an event or a pattern'),
        matcher: z.record(z.string(), z.array(z.string())).optional(),
      }),
    ),
    classicHooks: z.array(z.string()),
    dependencies: z.array(z.object({ name: word, marketplace: word.optional(), version: z.string().optional() })),
    /** What this version's code was seen to need, and the person approved. */
    inferredGrants: grants,
    /** The grants whose targets the code computes, so that only the person can say how far they go. */
    computedGrants: z.array(z.string()),
    /** What the person added. It lasts through updates. */
    givenGrants: grants,
    options: optionsSchema,
    sensitiveOptions: z.array(z.string()),
    isGuard: z.boolean(),
    trustsHooks: z.boolean(),
    /** Whether it is here only because another mod needs it. */
    isDependency: z.boolean(),
  })
})

const lockSchema = z.lazy(() =>
  z.object({
    mods: z
      .array(modSchema)
      .refine((mods) => new Set(mods.map(({ name }) => name)).size === mods.length, 'two mods have one name'),
  }),
)

/** Where files are: a folder of this machine, a folder of a git repository, or an npm package. */
export type Place = z.output<typeof placeSchema>
export type LockedMod = z.output<typeof modSchema>

/** The installed mods, outermost first. A session still moves each dependency beneath the mods that need it. */
export function readLock(home: string): LockedMod[] {
  const path = lockPath(home)
  const file = readJson(path, { file: path, code: 'LOCK_INVALID' })
  if (!file) return []
  const { format } = file.check(z.object({ format: z.int() }), file.value)
  if (format !== FORMAT) {
    const message = `The lock file has format ${format}, and this version of mod-run reads format ${FORMAT}. Upgrade.`
    throw file.fault(['format'], message, 'LOCK_FORMAT_UNKNOWN')
  }
  return guardsLast(file.check(lockSchema, file.value).mods)
}

/** The schema gives the keys one order, and keeps out what could not be read back. */
export function lockText(mods: readonly LockedMod[]): string {
  return `${JSON.stringify({ format: FORMAT, mods: guardsLast(lockSchema.parse({ mods }).mods) }, undefined, 2)}\n`
}

export function dependsOn(consumer: LockedMod, { name }: LockedMod): boolean {
  return consumer.dependencies.some((dependency) => dependency.name === name)
}

/** Innermost, a guard sees a call's arguments as they will run. */
function guardsLast(mods: readonly LockedMod[]): LockedMod[] {
  return mods.toSorted((a, b) => Number(a.isGuard) - Number(b.isGuard))
}
