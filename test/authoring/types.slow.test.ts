import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { folder, mod } from '../support/folders.js'

const TYPED = `${PROJECT}fixtures/conformance/typed`

/** What `tsc -p dir` would print. */
function tscErrors(dir, more = {}) {
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => {} }
  const { options, fileNames, errors } = ts.getParsedCommandLineOfConfigFile(join(dir, 'tsconfig.json'), more, host)
  const all = [...errors, ...ts.getPreEmitDiagnostics(ts.createProgram(fileNames, options))]
  return all.map(({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`)
}

test.each(['guard', 'redactor', 'command', 'pane'])(
  'the template %s runs, passes its tests and is clean',
  async (kind) => {
    const dir = join(folder(), 'fresh')
    await cli(['init', dir, '--template', kind])
    expect((await cli([dir, join(dir, 'event.json')])).lines).toMatchObject([{ result: {}, failures: [] }])
    expect(await cli(['test', '--strict', dir])).toMatchObject({ status: 0 })
    expect(await cli(['check', '--strict', '--types', '--claude', dir])).toMatchObject({ status: 0 })
  },
)

test('the typed mods and the declarations themselves pass tsc, and each mistake of wrong.ts is caught', async () => {
  const dir = folder()
  cpSync(`${TYPED}/todo-pane`, dir, { recursive: true })
  cpSync(`${TYPED}/path-guard/hooks/register.ts`, join(dir, 'hooks/path-guard.ts'))
  cpSync(`${TYPED}/wrong.ts`, join(dir, 'hooks/wrong.ts'))
  cpSync(`${PROJECT}fixtures/typed-idioms.tsx`, join(dir, 'hooks/idioms.tsx'))
  await cli(['types', dir])
  expect(tscErrors(dir, { skipLibCheck: false, skipDefaultLibCheck: true })).toEqual([])
  expect(readFileSync(join(dir, '.claude-plugin/types/claude-code/index.d.ts'), 'utf8')).toMatch(
    /Lists a folder.*\*\/\n +list\(/,
  )
})

test("check --types knows a dependency's noun, and gives the place of an error", async () => {
  const noun =
    "export type N = number\ndeclare module 'claude-code' { interface EngineInterface { sums: { add(e: { n: N }): Promise<N> } } }"
  const provider = mod('base', '', {}, { 'types/index.d.ts': noun })
  const source =
    "import type { EngineInterface as Api } from 'claude-code'\nexport const a = ($: Api) => $.sums.add({ n: 1 })\nexport const b = ($: Api) => $.sums.add({ n: '1' })"
  const { status, lines } = await cli([
    'check',
    '--types',
    '--json',
    mod('a', '', { dependencies: ['base'] }, { 'hooks/more.ts': source }),
    provider,
  ])
  expect(lines[0]).toMatchObject({
    loads: true,
    findings: [{ code: 'TYPE_ERROR', at: { file: 'hooks/more.ts', line: 3 } }],
  })
  expect(status).toBe(1)
})
