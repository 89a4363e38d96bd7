import { join } from 'node:path'
import { defaultCacheDirectory } from '../../../compiler/cache.js'
import { lockPath } from '../../installed/home.js'
import { shellWord } from '../base/shell.js'
import { ANSWERED } from '../hooks/wire.js'

const TROUBLE = 'mod-run could not ask the mods. mod-run log or mod-run attach says why.'
const REFUSAL = `${TROUBLE} A guard is installed, so this is refused.`

const print = (answer: object): string => `echo ${shellWord(JSON.stringify(answer))}`

/**
 * The script that hooks and the MCP server start: `AGENT FALLBACK SECONDS`, or `AGENT mcp`. It answers by itself when
 * Node or the runtime fails, with nothing but the shell's own commands.
 */
export function launcherScript(home: string, runtime: string, globalCli: string): string {
  return `#!/bin/sh
# Written by mod-run attach.
home=${shellWord(home)}
lock=${shellWord(lockPath(home))}
dist=${shellWord(join(runtime, 'dist'))}
node=${shellWord(process.execPath)}
global=${shellWord(globalCli)}

# An agent may have filled these from a project's .env file.
unset NODE_OPTIONS NODE_PATH NODE_COMPILE_CACHE
export MOD_RUN_CACHE=${shellWord(defaultCacheDirectory())}

# A version manager may have removed that Node. A project's own is never taken in its place.
if [ ! -x "$node" ]; then
  node=$(command -v node)
  case $node in "$PWD"/* | */node_modules/.bin/* | [!/]*) node= ;; esac
fi

# After an upgrade, the new mod-run copies itself and writes this script again.
if [ "$2" != skip ] && [ -z "$MOD_RUN_REFRESHED" ] && [ "$global" -nt "$0" ]; then
  export MOD_RUN_REFRESHED=1
  (cd "$home" && MOD_RUN_HOME=$home "$node" "$global" attach --refresh) < /dev/null > /dev/null 2>&1 && exec "$0" "$@"
fi

[ "$2" = mcp ] && exec "$node" "$dist/agent-mcp.js" "$home" "$PPID" "$1"
"$node" "$dist/agent-hook.cjs" "$home" "$PPID" "$@" 2> /dev/null
[ $? = ${ANSWERED} ] || [ "$2" = skip ] && exit 0

# A lock file that cannot be read, or that does not reach its closing brace, may name a guard.
has_guard() {
  [ -e "$lock" ] || return 1
  [ -r "$lock" ] || return 0
  status=0
  while IFS= read -r line || [ -n "$line" ]; do
    case $line in *'"isGuard"'*true*) return 0 ;; '}'* | '{'*'}') status=1 ;; esac
  done < "$lock"
  return $status
}

if [ "$2" = block ] && has_guard; then ${print({ decision: 'block', reason: REFUSAL })}
elif [ "$2" = stop ] && has_guard; then ${print({ continue: false, stopReason: REFUSAL })}
else ${print({ systemMessage: TROUBLE })}
fi
`
}
