import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { write } from '../support/folders.js'

const asPackage = (name, source) => ({
  [`node_modules/@earendil-works/${name}/package.json`]: { type: 'module', main: 'index.js' },
  [`node_modules/@earendil-works/${name}/index.js`]: source,
})

/** Stand-ins for the modules that pi hands to extensions. Its measure counts `x` as two cells, unlike the painter's. */
const MODULES = {
  'package.json': { type: 'module' },
  // Vitest would rewrite an import of its own.
  'import.cjs': 'module.exports = (url) => import(url)',
  ...asPackage(
    'pi-coding-agent',
    `export const createLocalBashOperations = () => ({
      exec: async (command, _cwd, { onData }) => (onData(Buffer.from('ran ' + command)), { exitCode: 0 }),
    })`,
  ),
  ...asPackage(
    'pi-tui',
    `import { stripVTControlCharacters as plain } from 'node:util'
    export const matchesKey = (data, key) => data === key.replace('alt+', '\\x1b')
    export const isKeyRelease = () => false
    export const visibleWidth = (line) => plain(line).replaceAll('x', 'xx').length
    export function truncateToWidth(line, width) {
      for (line = plain(line); visibleWidth(line) > width; ) line = line.slice(0, -1)
      return line
    }`,
  ),
}

/** Loads the extension that `attach` wrote in `root`, and starts a session as pi does. */
export async function piSession(root, { mode = 'tui', messages = [], choose = () => undefined }: any = {}) {
  write(root, MODULES)
  const handlers = new Map()
  const seen: any = { commands: {}, tools: {}, notices: [], entries: [], sent: [], statuses: {}, editor: '' }
  const editor = { getText: () => seen.editor }
  let widget, listener, dialog
  const terminal = { terminal: { rows: 30 }, requestRender() {}, getFocusedComponent: () => dialog ?? editor }
  const ui = {
    theme: { fg: (_, text) => text },
    notify: (text) => seen.notices.push(text),
    select: async (title, options) => choose(title, options),
    setStatus: (key, text) => (seen.statuses[key] = text),
    setWidget: (key, make) => key === 'mod-run' && (widget = make?.(terminal)),
    onTerminalInput: (given) => ((listener = given), () => (listener = undefined)),
    addAutocompleteProvider() {},
    getEditorText: editor.getText,
    setEditorText: (text) => (seen.editor = text),
  }
  const context = {
    ui,
    mode,
    hasUI: mode === 'tui' || mode === 'rpc',
    cwd: root,
    model: { id: 'm', provider: 'mock' },
    sessionManager: {
      getSessionId: () => crypto.randomUUID(),
      getSessionFile: () => undefined,
      buildSessionProjection: () => ({ messages }),
    },
    hasPendingMessages: () => false,
  }
  const builtIn = ['bash', 'read', 'edit'].map((name) => ({
    name,
    description: name,
    sourceInfo: { source: 'builtin' },
  }))
  const pi = {
    on: (name, handler) => handlers.set(name, handler),
    registerCommand: (name, command) => (seen.commands[name] = command),
    registerTool: (tool) => (seen.tools[tool.name] = tool),
    registerEntryRenderer() {},
    appendEntry: (_, text) => seen.entries.push(text),
    sendUserMessage: (text) => seen.sent.push(text),
    getAllTools: () => builtIn,
    getActiveTools: () => builtIn.map(({ name }) => name),
    getSettings: () => ({}),
  }
  const load = createRequire(join(root, 'import.cjs'))('./import.cjs')
  await (await load(pathToFileURL(join(root, 'pi/extensions/mod-run.js')).href)).default(pi)
  const fire = async (name, event = {}) => handlers.get(name)?.(event, context)
  await fire('session_start')
  return {
    seen,
    fire,
    lines: (width) => widget.render(width),
    press: (data) => listener(data)?.consume === true,
    showDialog: (shown) => (dialog = shown),
    [Symbol.asyncDispose]: () => fire('session_shutdown', { reason: 'quit' }),
  }
}
