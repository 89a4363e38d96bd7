import type { CommandHook } from '../format/types.js'
import { fillPlaceholders } from './environment.js'

const PLAIN_PATH = /^[\p{L}\p{N}_./@+,:=-]*$/u
const OPTION = /\$\{user_config\.([^{}]+)\}/g
const SHELL_TOKEN = /\\.|\$\{(\w+)\}|\$(\w+)|\$\(|[()'"]/gs

/** The program and the arguments that run a command hook. */
export function argvOf(
  { command, args, shell }: CommandHook,
  folders: Record<string, string>,
  pluginOptions: Record<string, string> = {},
): [string, ...string[]] {
  for (const [placeholder, key] of [command, ...(args ?? [])].join(' ').matchAll(OPTION)) {
    if (!args) throw new Error(`a shell would read ${placeholder} as code. Use "args", or $CLAUDE_PLUGIN_OPTION_<KEY>.`)
    if (!Object.hasOwn(pluginOptions, key!)) throw new Error(`the option of ${placeholder} has not been set.`)
  }
  if (args) {
    const named = Object.entries(pluginOptions).map(([key, value]) => [`user_config.${key}`, value] as const)
    const values = { ...folders, ...Object.fromEntries(named) }
    return [fillPlaceholders(command, values), ...args.map((arg) => fillPlaceholders(arg, values))]
  }
  if (shell === 'powershell') {
    const script = command.replaceAll(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced?: string, bare?: string) =>
      Object.hasOwn(folders, braced ?? bare ?? '') ? `\${env:${braced ?? bare}}` : whole,
    )
    return [process.platform === 'win32' ? 'powershell' : 'pwsh', '-NoProfile', '-Command', script]
  }
  const isPlain = Object.values(folders).every((path) => PLAIN_PATH.test(path))
  // Bash takes a socket on stdin for a remote login, and would read ~/.bashrc.
  return ['bash', '--norc', '-c', isPlain ? fillPlaceholders(command, folders) : quoteFolders(command, folders)]
}

/**
 * Makes each mention of a folder one word, whatever quotes stand around it. The path itself stays in the
 * environment, so neither a space nor a `$(` in it is ever read as shell syntax.
 */
function quoteFolders(command: string, folders: Record<string, string>): string {
  const open: string[] = []
  return command.replaceAll(SHELL_TOKEN, (token, braced?: string, bare?: string) => {
    const within = open.at(-1)
    const name = braced ?? bare
    if (name !== undefined) {
      if (!Object.hasOwn(folders, name) || within === '"') return token
      if (within !== "'") return `"${token}"`
      return braced ? `'"${token}"'` : token
    }
    if (within === "'") {
      if (token.endsWith("'")) open.pop()
    } else if (token === within || (token === ')' && within === '(')) open.pop()
    else if (token === '$(') open.push('(')
    else if (within !== '"' && `("'`.includes(token)) open.push(token)
    return token
  })
}
