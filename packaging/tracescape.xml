<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tracescape">
    <comment>Tracescape trace</comment>
    <icon name="tracescape"/>
    <glob pattern="*.tscape"/>
    <magic priority="60"><match type="string" offset="0" value="\x89TSCAPE\n"/></magic>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
  </mime-type>
  <mime-type type="application/x-otf2">
    <comment>OTF2 archive</comment>
    <glob pattern="*.otf2"/>
  </mime-type>
  <mime-type type="application/x-paje">
    <comment>Paje trace</comment>
    <glob pattern="*.paje"/>
  </mime-type>
</mime-info>
