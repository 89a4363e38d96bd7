import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { AGENT_TABLES } from '../../host/adapters/agents.js'
import { ABILITIES } from '../../host/adapters/base/abilities.js'
import { levelOf, noteOf } from '../../host/adapters/base/fit.js'
import { EVENT_NAMES, METHOD_NAMES } from '../../runtime/contract/table.js'
import { cli } from '../cli/support.js'
import { mod } from '../support/folders.js'

const row = (cells) => `| ${cells.join(' | ')} |`

function tableOfAgents() {
  const notes: string[] = []
  function cell(support) {
    const note = noteOf(support)
    if (note && !notes.includes(note)) notes.push(note)
    return note ? `${levelOf(support)} (${notes.indexOf(note) + 1})` : support
  }
  return [
    row(['', ...AGENT_TABLES.map(({ title }) => title)]),
    `|---${'|---'.repeat(AGENT_TABLES.length)}|`,
    row(["Claude Code's tools", ...AGENT_TABLES.map(({ claudeTools }) => claudeTools.join(', '))]),
    ...Object.entries(ABILITIES).map(([key, { title }]) =>
      row([title, ...AGENT_TABLES.map(({ abilities }) => cell(abilities[key]))]),
    ),
    '',
    ...notes.map((note, index) => `${index + 1}. ${note}`),
  ].join('\n')
}

test("the manual's table is made from the agents' tables", async () => {
  const page = readFileSync('docs/agents.md', 'utf8')
  const written = page.replace(
    /(<!-- npm run snapshots -->\n)[^]*(<!-- end -->)/,
    (_, start, end) => `${start}\n${tableOfAgents()}\n\n${end}`,
  )
  expect(written).toContain('| Refuse a call |')
  await expect(written).toMatchFileSnapshot('../../docs/agents.md')
})

test('abilities name only events and methods that exist', () => {
  for (const { events = [], calls = [] } of Object.values<any>(ABILITIES)) {
    expect(EVENT_NAMES).toEqual(expect.arrayContaining(events))
    expect(METHOD_NAMES).toEqual(expect.arrayContaining(calls))
  }
})

test('check --agent says of each hook and call whether it works there', async () => {
  const dir = mod(
    'mixed',
    `on('session.start', async ($, e, next) => { await $.store.get('a'); await $.ui.ask('Go?', ['Yes', 'No']); return next(e) })
     on('tool.call', { tool: 'Read' }, ($, e, next) => next(e))
     on('classic.Notification', ($, e, next) => next(e))`,
  )
  const fits = async (agent) => {
    const [report] = (await cli(['check', dir, '--agent', agent, '--json'])).lines
    return Object.fromEntries(report.agent.fits.map(({ name, works }) => [name, works]))
  }
  const common = { 'session.start': 'yes', 'classic.Notification': 'no', '$.store.get': 'yes', '$.ui.ask': 'no' }
  expect(await fits('codex')).toEqual({ ...common, 'tool.call{tool=Read}': 'no' })
  expect(await fits('gemini')).toEqual({ ...common, 'tool.call{tool=Read}': 'partly' })
  expect((await cli(['check', dir, '--agent', 'codex'])).stdout).toContain('$.ui.ask does not work')
  expect((await cli(['check', dir, '--agent', 'codx'])).stderr).toContain('"codex"')
})
