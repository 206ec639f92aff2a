// KMS's call to unwrap a data key, and the client's side of envelope encryption.
import { createCipheriv, createHash, randomBytes, randomUUID } from 'node:crypto';
import { Refusal, required, text, Violation } from './checks.js';
import { projectOf } from './world.js';

export class MasterKeys {
  // By id: {account, region, enabled, dataKeys: Map of wrapped to clear}.
  byId = new Map();

  // An entry of vars_structure, under a new key of the account.
  encrypt(account, region, name, value) {
    const [id, dataKey, wrapped, nonce] = [
      randomUUID(),
      randomBytes(32),
      randomBytes(92).toString('hex'),
      randomBytes(12),
    ];
    this.byId.set(id, { account, region, enabled: true, dataKeys: new Map([[wrapped, dataKey]]) });
    const cipher = createCipheriv('aes-256-gcm', dataKey, nonce);
    const sealed = Buffer.concat([nonce, cipher.update(value), cipher.final(), cipher.getAuthTag()]);
    return { var_key: name, var_value: sealed.toString('base64'), encryption: { kms: { id, cipher_text: wrapped } } };
  }
}

export function kms(cloud) {
  function decrypt({ account, region, params, key, body }) {
    if (params.project !== projectOf(key.account.id, region))
      throw new Violation(401, 'APIGW.0301', "the project is not the key's");
    const master = cloud.masterKeys.byId.get(body.key_id);
    if (master?.account !== account || master.region !== region)
      throw new Refusal(400, 'KMS.0207', 'the key does not exist');
    if (!master.enabled) throw new Refusal(400, 'KMS.0209', 'the key has been disabled');
    const dataKey = master.dataKeys.get(body.cipher_text);
    if (Number(body.datakey_cipher_length) !== dataKey?.length)
      throw new Refusal(400, 'KMS.2201', 'invalid cipher_text');
    return {
      data_key: dataKey.toString('hex').toUpperCase(),
      datakey_length: '32',
      datakey_dgst: createHash('sha256').update(dataKey).digest('hex'),
    };
  }

  const body = {
    key_id: required(text(/^[0-9a-f-]{36}$/)),
    cipher_text: required(text(/^[0-9a-f]+$/i)),
    datakey_cipher_length: required(text(/^\d+$/)),
  };
  return {
    name: 'kms',
    prefix: '/kms/{region}/v1.0/{project}',
    badRequest: 'KMS.0204',
    routes: [{ name: 'DecryptDatakey', at: 'POST /kms/decrypt-datakey', body, run: decrypt }],
  };
}
