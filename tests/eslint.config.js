import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  { ignores: ['**/dashboard/**'], languageOptions: { globals: globals.node } },
  {
    files: ['**/dashboard/**/*.js', '**/browser/*.js', '**/harness/{browser,chromium}.js', '**/bench/dashboard.js'],
    languageOptions: { globals: globals.browser },
  },
  { files: ['**/dashboard/**/*.js'], rules: { 'max-lines-per-function': ['error', 70] } },
];
