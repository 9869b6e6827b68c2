const js = require("@eslint/js");

// tsc --checkJs finds undefined names, and knows which ones the engine supplies.
module.exports = [js.configs.recommended, { rules: { "no-undef": "off" } }];
