// The type checker knows the browser's names, so undefined ones are left to it.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
