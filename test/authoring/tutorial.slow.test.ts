import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { folder, untimed } from '../runner/support.js'

test("the manual's mod passes its check, and its session and tests print what the manual shows", async () => {
  const manual = readFileSync(`${PROJECT}docs/mods.md`, 'utf8')
  const cwd = folder()
  await cli(/^mod-run (init .*)/m.exec(manual)![1].split(' '), { cwd })
  for (const [, file, text] of manual.matchAll(/^`([^`\n]+)`\n\n```\w+\n([^]*?)^```/gm)) {
    const path = join(cwd, 'no-force', file)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
  }
  const [, dev, session] = /^\$ mod-run (dev .*)\n([^]*?)^```/m.exec(manual)!
  const input = [...session.matchAll(/^> (.*\n)/gm)].map(([, line]) => line).join('')
  expect(await cli(dev.split(' '), { cwd, input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(session),
  })
  const [, args, shown] = /^\$ mod-run (test .*)\n([^]*?)^```/m.exec(manual)!
  const { status, stdout } = await cli(args.split(' '), { cwd })
  expect(untimed(stdout)).toBe(untimed(shown).replace('/home/you', cwd))
  expect(status).toBe(0)
  expect(await cli(/^mod-run (check .*)/m.exec(manual)![1].split(' '), { cwd })).toMatchObject({ status: 0 })
})
