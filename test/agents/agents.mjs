// How each agent is installed, set up for the scripted model and run, and how its model asks for Claude Code's tools.
const signed = (sign, text) => text.replace(/\n$/, '').replace(/^/gm, sign)
const patch = (body) => ({ tool: 'apply_patch', input: `*** Begin Patch\n${body}\n*** End Patch\n` })
const called =
  (tool, rename = (args) => args) =>
  (args) => ({ tool, args: rename(args) })
const QUIET = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
}
const GEMINI_TOOLS = { Bash: called('run_shell_command'), Read: called('read_file'), Write: called('write_file') }

/** pi and Qwen Code need it. */
export const NODE = 'node@22'

/** `modTool` takes a mod's tool by the two parts of its name. */
export const AGENTS = {
  codex: {
    package: '@openai/codex@0.177.3',
    files: (url) => ({
      '.codex/config.toml': `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`,
    }),
    env: () => ({ MOCK_KEY: 'none' }),
    // Codex's sandbox needs rights that a container may lack, and the commands are the scenarios' own.
    args: (prompt) => ['exec', '-s', 'danger-full-access', prompt],
    tools: {
      Bash: called('exec_command', ({ command, ...rest }) => ({ cmd: command, ...rest })),
      Read: called('exec_command', (e) => ({ cmd: `cat '${e.file_path}'` })),
      Write: (e) => patch(`*** Add File: ${e.file_path}\n${signed('+', e.content)}`),
      Edit: (e) =>
        patch(`*** Update File: ${e.file_path}\n@@\n${signed('-', e.old_string)}\n${signed('+', e.new_string)}`),
    },
    modTool: (plugin, name, args) => ({ namespace: 'mcp__modrun', tool: `${plugin}__${name}`, args }),
  },
  gemini: {
    package: '@google/gemini-cli@0.72.0',
    files: () => ({ '.gemini/settings.json': { ...QUIET, security: { auth: { selectedType: 'gemini-api-key' } } } }),
    env: (url) => ({ GEMINI_API_KEY: 'none', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    args: (prompt) => ['-m', 'gemini-2.5-pro', '--skip-trust', '--approval-mode', 'yolo', '-p', prompt],
    tools: { ...GEMINI_TOOLS, Edit: called('replace', (args) => ({ ...args, instruction: 'Make the change.' })) },
    modTool: (plugin, name, args) => ({ tool: `mcp_modrun_${plugin}__${name}`, args }),
  },
  opencode: {
    package: 'opencode-ai@1.19.5',
    files: (url) => ({
      '.config/opencode/opencode.json': {
        autoupdate: false,
        share: 'disabled',
        model: 'mock/m',
        provider: {
          mock: {
            npm: '@ai-sdk/openai-compatible',
            models: { m: {} },
            options: { baseURL: `${url}/v1`, apiKey: 'none' },
          },
        },
      },
    }),
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1', npm_config_offline: 'true' }),
    args: (prompt) => ['run', prompt],
    tools: {
      Bash: called('bash'),
      Read: called('read', (e) => ({ filePath: e.file_path })),
      Write: called('write', (e) => ({ filePath: e.file_path, content: e.content })),
      Edit: called('edit', (e) => ({ filePath: e.file_path, oldString: e.old_string, newString: e.new_string })),
    },
    modTool: (plugin, name, args) => ({ tool: `mcp__${plugin}__${name}`, args }),
  },
  pi: {
    package: '@earendil-works/pi-coding-agent@1.10.0',
    files: (url) => ({
      '.pi/agent/settings.json': { defaultProvider: 'mock', defaultModel: 'm' },
      '.pi/agent/models.json': {
        providers: { mock: { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: 'none', models: [{ id: 'm' }] } },
      },
    }),
    env: () => ({ PI_OFFLINE: '1' }),
    args: (prompt) => ['-p', prompt],
    tools: {
      Bash: called('bash'),
      Read: called('read', (e) => ({ path: e.file_path })),
      Write: called('write', (e) => ({ path: e.file_path, content: e.content })),
      Edit: called('edit', (e) => ({ path: e.file_path, edits: [{ oldText: e.old_string, newText: e.new_string }] })),
    },
    modTool: (plugin, name, args) => ({ tool: `mcp__${plugin}__${name}`, args }),
  },
  qwen: {
    package: '@qwen-code/qwen-code@0.24.4',
    files: () => ({
      '.qwen/settings.json': {
        ...QUIET,
        security: { auth: { selectedType: 'openai' } },
        memory: { enableManagedAutoMemory: false },
      },
    }),
    env: (url) => ({ OPENAI_API_KEY: 'none', OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: 'm' }),
    args: (prompt) => ['--approval-mode', 'yolo', '-p', prompt],
    tools: { ...GEMINI_TOOLS, Edit: called('edit') },
    modTool: (plugin, name, args) => ({
      tool: 'tool_call',
      args: { name: `mcp__modrun__${plugin}__${name}`, arguments: args },
    }),
  },
}
