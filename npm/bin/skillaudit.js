#!/usr/bin/env node
// Starts the binary that npm installed for this system. It downloads nothing.
"use strict";

const { spawn } = require("node:child_process");

/**
 * Exits 2, since 1 would mean that a skill was blocked.
 * @param {string} cause
 * @returns {never}
 */
function giveUp(cause) {
  console.error(`error: ${cause}`);
  process.exit(2);
}

/** @returns {string} */
function binary() {
  const carrier = `skillaudit-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${carrier}/bin/skillaudit${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return giveUp(`the package ${carrier} is not installed: optional dependencies are off, or this system has no build`);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => giveUp(`cannot start skillaudit: ${error.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = status ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
