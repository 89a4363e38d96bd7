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

const WAIT_MS = 60_000
/** Keeps Codex from the network. */
const CONFIG = 'check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures.plugins = false\n'

const listingSchema = z.object({
  result: z.object({
    data: z.array(z.object({ hooks: z.array(z.object({ key: z.string(), currentHash: z.string() })) })),
  }),
})

/** Codex's name for an event in the key of a hook's trust. */
export const snakeCase = (event: string): string => event.replace(/\B[A-Z]/g, '_$&').toLowerCase()

/**
 * By event, the hash with which Codex records its trust in each of these hooks. Codex itself is asked, in a folder that
 * holds nothing else: so no other hook can get trusted, and it leaves no files in the person's.
 */
export async function hookHashes(
  { program, signal }: AttachPlace,
  hooks: Record<string, Fields>,
): Promise<Map<string, string>> {
  const fail = (reason: string): ModError =>
    new ModError('ATTACH_FAILED', { message: `Codex runs only hooks that it has been asked to trust, and ${reason}` })
  if (!program) throw fail('there is no codex on the PATH.')
  const folder = mkdtempSync(join(tmpdir(), 'mod-run-codex-'))
  const groups = Object.entries(hooks).map(([event, hook]) => [event, [{ hooks: [hook] }]])
  writeFileSync(join(folder, 'hooks.json'), JSON.stringify({ hooks: Object.fromEntries(groups) }))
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
      Object.keys(hooks).map((event) => {
        const hook = listed.find(({ key }) => key.endsWith(`:${snakeCase(event)}:0:0`))
        if (!hook) throw new Error(`it does not know the event ${event}. Upgrade Codex`)
        return [event, hook.currentHash]
      }),
    )
  } catch (error) {
    throw fail(`asking ${program} failed: ${messageOf(error)}.`)
  } finally {
    await codex.stop()
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

async function listHooks(
  codex: Child,
  cwd: string,
  signal: AbortSignal,
): Promise<{ key: string; currentHash: string }[]> {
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
  return listing.data.result.data.flatMap(({ hooks }) => hooks)
}
