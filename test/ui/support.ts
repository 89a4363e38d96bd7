import { createHost } from 'mod-run'
import { afterAll, onTestFinished } from 'vitest'
import { textOf } from '../../runtime/contract/ui/find.js'
import * as folders from '../support/folders.js'

export { textOf }
export const PANE = { surface: 'terminal', component: 'Pane', requestId: 'main', props: { title: 'T' } }
export const PATIENTLY = { timeout: 20_000, interval: 10 }
export const ENTRY = 'hooks/register.tsx'

const host = createHost()
afterAll(() => host.close())

export const source = (body) => `export function register(on) {\n${body}\n}`

export const mod = (name, body, files = {}) => folders.mod(name, body, {}, files, 'register.tsx')

/** A hook on the Pane with the given body, which has all the elements in scope. */
export const pane = (body) => `
  on('ui.render', { component: 'Pane' }, async ($, e, next) => {
    const { Box, Text, Button, Input, Select, Markdown, Code, Client, Raster, Image } = $.ui.resolve(e)
    ${body}
  })`

export async function open(plugins, options = {}) {
  const heard = { logs: [], failures: [], recoveries: [] }
  const on = {
    log: ({ text }) => heard.logs.push(text),
    failure: (failure) => heard.failures.push(failure),
    recovery: (recovery) => heard.recoveries.push(recovery),
  }
  const session = await host.openSession({ plugins, on, ...options })
  onTestFinished(() => session.close())
  return { session, ...heard }
}
