const { LanguageClient } = require("vscode-languageclient/node");

const client = new LanguageClient(
  "wavebench",
  { command: "wavebench", args: ["lsp"] },
  { documentSelector: [{ scheme: "file", pattern: "**/*.s" }] },
);

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
