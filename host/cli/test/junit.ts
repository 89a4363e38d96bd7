import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, ModError } from '../../../runtime/base/errors.js'
import { explain } from '../../testing/explain.js'
import type { FileResult, RunResult, TestResult } from '../../testing/results.js'
import { safeText } from '../../../runtime/base/text.js'

/** Besides control characters, XML has no way to write these. */
const NOT_XML = /[\p{Surrogate}\ufffe\uffff]/gu

export function writeJunit(path: string, { files, passed, failed, ms }: RunResult): void {
  const totals = { name: 'mod-run test', tests: passed + failed, failures: failed, time: seconds(ms) }
  const xml = `<?xml version="1.0" encoding="UTF-8"?>\n${parent('testsuites', totals, files.map(suiteOf))}\n`
  try {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, xml)
  } catch (cause) {
    throw new ModError('REPORT_UNWRITABLE', { message: `cannot write the JUnit report: ${messageOf(cause)}`, cause })
  }
}

function suiteOf({ file, tests }: FileResult): string {
  const failures = tests.filter(({ error }) => error).length
  const time = seconds(tests.reduce((sum, { ms = 0 }) => sum + ms, 0))
  return parent(
    'testsuite',
    { name: file, tests: tests.length, failures, time },
    tests.map((test) => caseOf(file, test)),
  )
}

function caseOf(file: string, test: TestResult): string {
  const { title, ms = 0, error, logs } = test
  const explanation = escape(explain(test))
  const output = escape(logs.map(({ plugin, text }) => `[${plugin}] ${text}`).join('\n'))
  const children = [
    error &&
      element('failure', { type: error.name || 'Error', message: error.message.split('\n', 1)[0]! }, explanation),
    output && element('system-out', {}, output),
    !error && explanation && element('system-err', {}, explanation),
  ]
  const attributes = { name: title, classname: file, file, time: seconds(ms) }
  return parent(
    'testcase',
    attributes,
    children.filter((child): child is string => Boolean(child)),
  )
}

type Attributes = Record<string, string | number>

function parent(name: string, attributes: Attributes, children: readonly string[]): string {
  return element(name, attributes, ['', ...children, ''].join('\n'))
}

function element(name: string, attributes: Attributes, content: string): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escape(String(value))}"`)
  return `<${name}${written.join('')}>${content}</${name}>`
}

function escape(text: string): string {
  return safeText(text)
    .replace(NOT_XML, '\ufffd')
    .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`)
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3)
}
