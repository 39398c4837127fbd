// Runs generated JavaScript programs in one interpreter. Whatever they would send is written beside each.
const fs = require('fs');
const vm = require('vm');

let sent;
const record = (...values) => fs.appendFileSync(sent, JSON.stringify(values));
const fail = (error) => fs.writeFileSync(`${sent}.error`, String(error));
const request = (...values) => (record(...values), { end: record });

globalThis.fetch = record;
Object.assign(require('https'), { get: request, request });
require('net').Socket.prototype.connect = () => {
  throw new Error('generated programs have no network');
};
process.on('uncaughtException', fail).on('unhandledRejection', fail).removeAllListeners('warning');

(async () => {
  for (const line of fs.readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
    const [program, output] = line.split('\t');
    const module = { exports: {} };
    sent = output;
    try {
      const wrapped = `(function (require, module, exports) {${fs.readFileSync(program, 'utf8')}\n})`;
      vm.runInThisContext(wrapped)(require, module, module.exports);
    } catch (error) {
      fail(error);
    }
    // One turn of the event loop for each construct that may defer the rest.
    for (let turn = 0; turn < 8; turn++) await new Promise(setImmediate);
  }
})();
