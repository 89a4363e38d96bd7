import { realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import which from 'which'

/** Variables that make a program load other code, or start other programs than it would. */
const LOADER_VARIABLE = new RegExp(
  `^(${[
    'PATH|PATHEXT|COMSPEC|SHELL|HOME|XDG_CONFIG_.*',
    'LD_.*|DYLD_.*|GCONV_PATH|GLIBC_TUNABLES|OPENSSL_(CONF|ENGINES|MODULES)',
    'ENV|BASH_.*|SHELLOPTS|PS4|ZDOTDIR',
    'NODE_(OPTIONS|PATH)|NPM_CONFIG_.*|PYTHON(PATH|HOME|STARTUP|USERBASE|WARNINGS|BREAKPOINT)',
    'PERL5?(OPT|LIB|DB)|RUBY(OPT|LIB)|_?JAVA_(TOOL_)?OPTIONS|JDK_JAVA_OPTIONS|CLASSPATH',
    'GIT_(CONFIG.*|SSH.*|EXEC_PATH|EXTERNAL_DIFF|PROXY_COMMAND|TEMPLATE_DIR)',
    '(.*_)?(ASKPASS|EDITOR|PAGER|BROWSER)|VISUAL|LESSOPEN|LESSCLOSE',
  ].join('|')})$`,
  'is',
)

export function isLoaderVariable(name: string): boolean {
  return LOADER_VARIABLE.test(name)
}

export function isBareName(program: string): boolean {
  return basename(program) === program
}

/**
 * The file that a program's name stands for; a name that is not on the search path stays as it is.
 * Only the folder's links are followed: one binary may be many programs, told apart by the link that starts it.
 */
export function locateProgram(program: string, cwd: string, searchPath?: string): string {
  const found = isBareName(program) ? which.sync(program, { nothrow: true, path: searchPath }) : resolve(cwd, program)
  if (found === null) return program
  try {
    return join(realpathSync.native(dirname(found)), basename(found))
  } catch {
    // A folder that is missing has no links to follow, and starting the program will say so.
    return found
  }
}
