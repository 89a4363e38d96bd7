import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as z from 'zod'
import { parseJson } from '../../../runtime/base/data.js'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'
import { withDeadline } from '../../base/waiting.js'
import { Child } from '../../system/process.js'
import type { AttachPlace } from '../base/agent-table.js'
import type { HookPlace } from '../hooks/hook-settings.js'

const WAIT_MS = 60_000
/** Keeps Codex from the network. */
const CONFIG = 'check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n'

const listingSchema = z.object({
  result: z.object({
    data: z.tuple([
      z.object({
        hooks: z.array(z.object({ key: z.string(), currentHash: z.string() })),
        warnings: z.array(z.string()).catch([]),
      }),
    ]),
  }),
})
type Listing = z.output<typeof listingSchema>['result']['data'][0]

/** How the key of a hook's trust ends, after the path of its file. */
export const placeKey = ({ event, group, index }: HookPlace): string =>
  `:${event.replace(/\B[A-Z]/g, '_$&').toLowerCase()}:${group}:${index}`

/**
 * The hash with which Codex records its trust in each of these hooks of a file. Codex itself is asked, since it skips a
 * whole file for one fault in any hook. It gets a copy in a folder of its own, and so leaves no files in the person's.
 */
export async function hookHashes(
  { program, signal, files }: AttachPlace,
  path: string,
  hooks: readonly HookPlace[],
): Promise<Map<HookPlace, string>> {
  const fail = (reason: string): ModError =>
    new ModError('ATTACH_FAILED', { message: `Codex runs only hooks that it has been asked to trust, and ${reason}` })
  if (!program) throw fail('there is no codex on the PATH.')
  const folder = mkdtempSync(join(tmpdir(), 'mod-run-codex-'))
  writeFileSync(join(folder, 'hooks.json'), files.read(path) ?? '')
  writeFileSync(join(folder, 'config.toml'), CONFIG)
  const codex = new Child({
    file: program,
    args: ['app-server'],
    cwd: folder,
    env: { ...process.env, CODEX_HOME: folder },
  })
  try {
    const late = (): Error => new Error('it gave no answer')
    const listed = await withDeadline({ ms: WAIT_MS, signal, late }, (signal) => listHooks(codex, folder, signal))
    return new Map(
      hooks.map((hook) => {
        const found = listed.hooks.find(({ key }) => key.endsWith(`hooks.json${placeKey(hook)}`))
        if (found) return [hook, found.currentHash]
        const fault = listed.hooks.length === 0 && listed.warnings[0]?.replace(/^.*hooks\.json: /, '')
        throw new Error(
          fault ? `it cannot read ${path} (${fault})` : `it does not know the event ${hook.event}. Upgrade Codex`,
        )
      }),
    )
  } catch (error) {
    throw fail(`asking ${program} failed: ${messageOf(error)}.`)
  } finally {
    await codex.stop()
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

async function listHooks(codex: Child, cwd: string, signal: AbortSignal): Promise<Listing> {
  const output = { stdout: '', stderr: '' }
  async function request(id: number, method: string, params: Fields): Promise<unknown> {
    await codex.send(Buffer.from(`${JSON.stringify({ id, method, params })}\n`))
    for (;;) {
      const messages = output.stdout.split('\n').map(parseJson)
      const response = messages.find((message) => z.object({ id: z.literal(id) }).safeParse(message).success)
      if (response) return response
      const piece = await codex.nextText(signal)
      if ('exit' in piece) throw new Error(output.stderr.trim().split('\n').at(-1) || 'it ended')
      output[piece.stream] += piece.text
    }
  }
  await codex.started
  await request(1, 'initialize', { clientInfo: { name: 'mod-run', version: '1' } })
  const listing = listingSchema.safeParse(await request(2, 'hooks/list', { cwds: [cwd] }))
  if (!listing.success) throw new Error('it cannot list hooks. Upgrade Codex')
  return listing.data.result.data[0]
}
