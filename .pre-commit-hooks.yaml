- id: wavebench
  name: wavebench check
  description: Validate AMD GPU assembly kernels
  entry: wavebench check --format concise
  language: rust
  files: '\.s$'
  # One run, so that the kernels are compared with each other. It uses every core itself.
  require_serial: true
- id: wavebench-fix
  name: wavebench check --fix
  description: Apply the safe fixes to AMD GPU assembly kernels, and validate them
  entry: wavebench check --fix --format concise
  language: rust
  files: '\.s$'
  require_serial: true
