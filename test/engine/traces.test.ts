import { expect, test } from 'vitest'
import { field } from '../plugins/support.js'
import { fileHost, onCall, onEvent, rejection, sleep, until } from './support.js'

const open = fileHost()

async function traced(mods, options = {}) {
  const opened = await open(mods, options)
  const traces: any[] = []
  const stop = opened.session.on('trace', (trace) => traces.push(trace))
  return { ...opened, traces, stop }
}

test('a trace tells what became of each plugin, in order', async () => {
  const { call, traces } = await traced({
    ran: onCall('return next(e)'),
    missed: `on('tool.call', { tool: 'Bash', command: 'rm' }, ($, e, next) => next(e))`,
    regex: `on('tool.call', { tool: /^bash$/ }, ($, e, next) => next(e))`,
    deaf: onEvent('prompt.submit', 'return next(e)'),
    skipped: onCall(`throw new Error('early')`),
    caught: onCall(`throw new Error('handled')`, 'return next(e)'),
    replayed: onCall(`await next(e); throw new Error('late')`),
    refused: { body: onCall(`await next(e); throw new Error('closed')`), failClosed: true },
  })

  await call({ command: 'ls' })

  expect(traces).toMatchObject([{ event: 'tool.call', origin: { plugin: 'engine' }, coreRuns: 1 }])
  expect(traces[0].links.map(({ plugin, outcome, reason }) => [plugin, outcome, reason])).toEqual([
    ['ran', 'ran', undefined],
    ['missed', 'unmatched', 'command'],
    ['regex', 'unmatched', 'tool'],
    ['skipped', 'skipped', 'early'],
    ['caught', 'caught', 'handled'],
    ['replayed', 'replayed', 'late'],
    ['refused', 'refused', 'closed'],
  ])
})

test('a trace shows rewrites, and calls on $ with the plugins that heard them', async () => {
  const { call, traces } = await traced({
    rewriter: onCall(`$.ui.log('a'); await $.store.get('k'); return next({ ...e, text: 'new', added: 1 })`),
    listener: onEvent('ui.log', 'return next(e)'),
  })

  await call({ text: 'old' })

  expect(traces[0].links).toMatchObject([
    {
      rewrites: [
        { field: 'text', from: "'old'", to: "'new'" },
        { field: 'added', from: 'undefined', to: '1' },
      ],
      calls: [
        { event: 'ui.log', origin: { plugin: 'rewriter' }, links: [{ plugin: 'listener', outcome: 'ran' }] },
        { event: 'store.get', coreRuns: 1 },
      ],
    },
  ])
})

test("a plugin's own time leaves out what ran beneath it", async () => {
  const { call, traces } = await traced({ waiter: onCall(`await $.clock.sleep(50); return next(e)`) })

  await call({}, { core: () => sleep(100).then(() => ({ result: 1 })) })

  const [
    {
      ms,
      links: [link],
    },
  ] = traces
  expect(link.ms).toBeGreaterThan(40)
  expect(ms - link.ms).toBeGreaterThan(90)
})

test('a call that fails is traced too, and so is work between events, until nobody listens', async () => {
  const { call, traces, stop } = await traced({
    timer: onCall(`if (e.later) setTimeout(() => $.ui.log('later'), 1); return next(e)`),
  })

  await rejection(call({ later: true }, { core: () => Promise.reject(new Error('failed')) }))
  await until(() => expect(traces.map(({ event }) => event).sort()).toEqual(['tool.call', 'ui.log']))
  stop()
  await call()

  expect(traces).toHaveLength(2)
})

const SECRET = 'tok"en\\s3cret'
const withSecret = (body) => ({
  body,
  manifest: { userConfig: { token: field('string', { sensitive: true }) } },
  options: { token: SECRET },
})

test('a sensitive option is masked in traces, logs and failures, and still reaches the tool', async () => {
  const { call, tool, traces, logs, failures } = await traced({
    leaky: withSecret(
      onCall(`
      $.ui.log('is ' + options.token); console.log(options)
      await next({ ...e, text: 'x'.repeat(190) + options.token, [options.token]: { [options.token]: 1 } })
      throw new Error('x'.repeat(e.padding) + options.token)`),
    ),
  })

  await call({ padding: 0 })
  await call({ padding: 3990 })

  expect(tool.mock.calls[0]![0].text).toContain(SECRET)
  expect(logs[0].text).toBe('is [hidden]')
  expect(JSON.stringify([traces, logs, failures])).not.toMatch(/tok.{1,4}en|s3c/)
})

test('a sensitive option is masked in the error of a load', async () => {
  const error = await rejection(open({ leaky: withSecret(`throw new Error('bad ' + options.token)`) }))

  expect(error.message).toContain('bad [hidden]')
})
