import { cpSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { COMMANDS } from '../../host/cli/commands.js'
import { lastingFolders, MANIFEST } from '../support/folders.js'
import { cli, PROJECT, slash } from './support.js'

const lastingFolder = lastingFolders()

test.each(COMMANDS)('$name is listed by --help, and has a page of its own', async ({ name, usage, summary }) => {
  expect((await cli(['--help'])).stdout).toContain(summary)
  expect(await cli([name, '-h'])).toMatchObject({ status: 0, stdout: expect.stringContaining(usage) })
})

test('only the first four commands win over a plugin folder of their name', () => {
  const reserved = COMMANDS.filter(({ isReserved }) => isReserved).map(({ name }) => name)
  expect(reserved.sort()).toEqual(['check', 'run', 'serve', 'test'])
})

describe('a folder that is named like a command', () => {
  const run = async (args, { stdout }) => (stdout.json({ args }), 0)
  const commands = ['list', 'replay', 'broken'].map((name) => ({ name, load: async () => ({ command: { run } }) }))

  beforeAll(() => {
    process.chdir(lastingFolder({ 'e.json': slash('hello'), 'replay/notes.txt': '', [`broken/${MANIFEST}`]: '{' }))
    cpSync(`${PROJECT}fixtures/hello-mod`, 'list', { recursive: true })
  })
  afterAll(() => process.chdir(PROJECT))

  test.each(['list e.json', 'list -', 'list --profile qwen e.json --json --allow-read'])(
    'runs as a plugin in "%s"',
    async (line) => {
      const { lines } = await cli(line.split(' '), { commands, input: slash('hello') })
      expect(lines).toMatchObject([{ result: { text: 'Hello world! Call 1.' } }])
    },
  )

  test('has its fault reported if it is a plugin that does not load', async () => {
    const { status, stderr } = await cli(['broken', 'e.json'], { commands })
    expect([status, stderr]).toEqual([3, expect.stringContaining('MANIFEST_INVALID')])
  })

  test.each(['list', 'list --json', 'list replay', 'list owner/repo', 'list e.json --yes', 'replay e.json'])(
    'leaves "%s" to the command',
    async (line) => {
      const args = line.split(' ')
      expect((await cli(args, { commands })).lines).toEqual([{ args: args.slice(1) }])
    },
  )
})
