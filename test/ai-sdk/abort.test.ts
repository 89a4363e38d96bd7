import { stepCountIs, tool } from 'ai'
import { openMods } from 'mod-run/ai-sdk'
import { expect, test } from 'vitest'
import * as z from 'zod'
import { host } from '../conversation/support.js'
import { mod } from '../support/folders.js'
import { RUNNERS, scriptedModel } from './support.js'

test.each(Object.entries(RUNNERS))(
  '%s: an abort during a tool ends the turn, and the next one runs',
  async (_, run) => {
    const logs = []
    const plugins = [mod('ends', `on('turn.complete', ($, e, next) => ($.ui.log(e.reason), next(e)))`)]
    await using mods = await openMods(host, {
      plugins,
      limits: { sharedSliceMs: 10_000 },
      on: { log: ({ text }) => logs.push(text) },
    })
    const { model, requests } = await scriptedModel([[['wait', {}]]])
    const controller = new AbortController()
    const tools = { wait: tool({ inputSchema: z.object({}), execute: () => (controller.abort(), 'late') }) }
    const settings = { model, tools, prompt: 'go', stopWhen: stepCountIs(5) }
    await run(await mods.turn({ ...settings, abortSignal: controller.signal })).catch(() => {})
    expect(requests).toHaveLength(1)
    expect((await run(await mods.turn(settings))).text).toBe('Done.')
    await expect.poll(() => logs).toEqual(['aborted', 'answer'])
  },
)
