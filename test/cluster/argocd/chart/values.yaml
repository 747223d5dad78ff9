group: example.com
image: ''
key: ''
certificate: ''
